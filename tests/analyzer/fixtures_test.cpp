// Maps the programs of fixtures/analyzer, whose README describes their expectations.

#include <llvm/ADT/StringExtras.h>

#include <nlohmann/json.hpp>
#include <set>

#include "project/paths.h"
#include "support/files.h"
#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

const fs::path kFixtures = VRAMSCOPE_SOURCE_DIR "/fixtures/analyzer";

struct Expectation {
  fs::path file;
  int line = 0;
  std::string kind;
  std::string fields;
};

void readExpectations(const fs::path& file, std::vector<Expectation>& all) {
  const std::string text = readFile(file);
  int number = 0;
  size_t placed = all.size();
  for (const llvm::StringRef line : llvm::split(text, '\n')) {
    ++number;
    const auto [code, comment] = line.split("//@");
    for (const llvm::StringRef one : llvm::split(comment, ';'))
      if (const auto [kind, fields] = one.trim().split(' '); !kind.empty())
        all.push_back({file, 0, kind.str(), fields.str()});
    for (; !code.trim().empty() && placed < all.size(); ++placed) all[placed].line = number;
  }
}

std::string spell(const Json& value) {
  return value.is_string() ? value.get<std::string>() : value.dump();
}

class MapUnderTest {
 public:
  explicit MapUnderTest(Json map) : map_(std::move(map)) {}

  /// Claims an item of the map that meets the expectation and that no other has claimed.
  void check(const Expectation& expected) {
    std::string found;
    for (const Json& item : itemsOf(expected.kind)) {
      if (item.value("op", expected.kind) != expected.kind || !standsAt(item, expected)) continue;
      const std::string actual = describe(item, expected.fields);
      if (actual == expected.fields && claimed_.insert(&item).second) return;
      found += "\n   found: " + actual;
    }
    ADD_FAILURE_AT(expected.file.c_str(), expected.line)
        << "expected: " << expected.fields << found;
  }

  void checkNothingIsLeft() const {
    for (const Json& event : itemsOf("alloc"))
      if (event["op"] == "alloc" && event["count"] != 0 && !claimed_.contains(&event))
        ADD_FAILURE() << "unexpected allocation from " << event["path"][0];
    for (const Json& gap : itemsOf("gap"))
      if (!claimed_.contains(&gap)) ADD_FAILURE() << "unexpected gap " << gap;
  }

 private:
  const Json& itemsOf(const std::string& kind) const {
    if (kind == "gap") return map_["coverage"]["gaps"];
    return map_[kind == "entry" ? "entries" : kind == "region" ? "regions" : "events"];
  }

  static bool standsAt(const Json& item, const Expectation& expected) {
    const Json places = item.value("path", Json::array({item.value("acquired", item)}));
    return llvm::any_of(places, [&](const Json& place) {
      return place["line"] == expected.line &&
             fs::path(spell(place["file"])).filename() == expected.file.filename();
    });
  }

  /// `fields` with the item's own values.
  std::string describe(const Json& item, llvm::StringRef fields) const {
    std::vector<std::string> parts;
    for (const llvm::StringRef field : llvm::split(fields, ' '))
      if (const auto [key, wanted] = field.split('='); !key.empty())
        parts.push_back(key.str() + "=" + valueOf(item, key.str(), wanted));
    return llvm::join(parts, " ");
  }

  std::string valueOf(const Json& item, const std::string& key, llvm::StringRef wanted) const {
    if (key == "peak") return spell(item["first_call"]["device"]["bytes"]);
    if (key == "at_least" || key == "at_most") return spell(item["first_call"]["device"][key]);
    if (key == "pinned") return spell(item["first_call"]["pinned"]["bytes"]);
    if (key == "steady_peak") return spell(item["steady_state"]["device"]["bytes"]);
    if (key == "freed" && item["freed_by"].empty()) return "no";
    if (key == "freed" && wanted == "yes") return "yes";
    std::set<std::string> names;
    if (key == "freed") {
      for (const Json& event : itemsOf("free"))
        if (llvm::count(item["freed_by"], event["id"]) != 0) names.insert(spell(event["api"]));
      return llvm::join(names, ",");
    }
    if (key == "locks") {
      for (const Json& lock : item["locks"])
        names.insert(spell(lock["name"]) + (lock["held"] == "always" ? "" : "?"));
      return names.empty() ? "none" : llvm::join(names, ",");
    }
    const bool ofSize = !item.contains(key) && item.contains("size") && item["size"].is_object();
    std::string value = spell((ofSize ? item["size"] : item).value(key, Json()));
    std::erase(value, ' ');
    return value;
  }

  const Json map_;
  std::set<const Json*> claimed_;
};

std::vector<std::string> programs() {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(kFixtures))
    if (entry.is_directory() || entry.path().extension() == ".cu")
      names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

class Fixture : public testing::TestWithParam<std::string> {};

/// The command that maps a fixture. Its other comments go to `expectations`.
std::string commandFor(const std::string& name, std::vector<Expectation>& expectations) {
  const fs::path program = kFixtures / name;
  if (fs::is_directory(program)) {
    for (const fs::directory_entry& file : fs::directory_iterator(program))
      readExpectations(file, expectations);
  } else {
    readExpectations(program, expectations);
  }
  std::string command = "map --no-toolkit --format json " + shellQuote(program.native());
  for (const Expectation& one : expectations)
    if (one.kind == "options") command += " " + one.fields;
  std::erase_if(expectations, [](const Expectation& one) { return one.kind == "options"; });
  return command;
}

TEST_P(Fixture, MapsTheSameOnALargerAllowanceAndOneJob) {
  std::vector<Expectation> ignored;
  const std::string command = commandFor(GetParam(), ignored);
  const Workspace work;
  const auto mapWith = [&](const std::string& options) {
    Json map = Json::parse(work.run("map " + options + command.substr(command.find(' '))).out);
    map["coverage"].erase("approximations");
    return map;
  };
  EXPECT_EQ(Json::diff(mapWith("-j2"), mapWith("-j1 --no-slice")).dump(), "[]");
}

TEST_P(Fixture, MapsAsItsCommentsSay) {
  std::vector<Expectation> expectations;
  const std::string command = commandFor(GetParam(), expectations);
  ASSERT_FALSE(expectations.empty());

  const Outcome outcome = Workspace().run(command);
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const Json json = Json::parse(outcome.out);
  EXPECT_EQ(json["warnings"].dump(), "[]");
  MapUnderTest map(json);
  for (const Expectation& one : expectations) map.check(one);
  map.checkNothingIsLeft();
}

INSTANTIATE_TEST_SUITE_P(, Fixture, testing::ValuesIn(programs()),
                         [](const auto& info) { return fs::path(info.param).stem().string(); });

}  // namespace
}  // namespace vramscope::test
