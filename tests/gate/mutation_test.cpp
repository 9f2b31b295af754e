// Runs the gate on each edit of fixtures/gate/edits.toml.

#include <gmock/gmock.h>
#include <llvm/Support/JSON.h>

#include <algorithm>

#include "project/config/toml.h"
#include "project/paths.h"
#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;

std::vector<Toml> edits(const char* group) {
  const char* file = VRAMSCOPE_SOURCE_DIR "/fixtures/gate/edits.toml";
  return Toml::parse(readText(file), file).at(group).members();
}

class Mutation : public testing::TestWithParam<Toml> {
 protected:
  void SetUp() override {
    GetParam().expectKeys({"replace", "move", "kind", "options"});
    work_.must(R"(cp -r "$SOURCE/fixtures/gate/project/." .)");
    work_.commit();
    applyEdit(GetParam());
    std::string arguments = "check . --base HEAD --format json";
    for (const std::string& option : GetParam().stringsAt("options"))
      arguments += " " + shellQuote(option);
    outcome_ = work_.run(arguments);
    llvm::Expected<llvm::json::Value> report = llvm::json::parse(outcome_.out);
    ASSERT_TRUE(static_cast<bool>(report)) << llvm::toString(report.takeError()) << outcome_;
    report_ = *report->getAsObject();
  }

  void applyEdit(const Toml& edit) {
    if (const Toml* list = edit.find("replace")) {
      for (const Toml& item : list->items()) {
        const std::vector<std::string> words = item.strings();
        const std::string& file = words[0];
        if (words[1].empty())
          work_.write(file, (isFile(work_ / file) ? work_.read(file) : "") + words[2]);
        else
          work_.replace(file, words[1], words[2]);
        marksBlame_ |= words[2].find("BLAME") != std::string::npos;
      }
    }
    if (const std::vector<std::string> names = edit.stringsAt("move"); !names.empty()) {
      work_.write(names[1], work_.read(names[0]));
      std::filesystem::remove(work_ / names[0]);
    }
  }

  std::vector<llvm::json::Object> changes(bool failing) const {
    std::vector<llvm::json::Object> found;
    for (const llvm::json::Value& change : *report_.getArray("changes"))
      if (change.getAsObject()->getBoolean("fails") == failing)
        found.push_back(*change.getAsObject());
    return found;
  }

  std::vector<std::string> kinds(bool failing) const {
    std::vector<std::string> names;
    for (const llvm::json::Object& change : changes(failing))
      names.push_back(change.getString("kind")->str());
    return names;
  }

  std::string sourceLine(const llvm::json::Object& change) const {
    const llvm::json::Object& at = *change.getObject("at");
    return work_.must("sed -n " + std::to_string(*at.getInteger("line")) + "p " +
                      shellQuote(*at.getString("file")));
  }

  Workspace work_;
  Outcome outcome_;
  llvm::json::Object report_;
  bool marksBlame_ = false;
};

using Harmful = Mutation;
using Harmless = Mutation;
using Undecided = Mutation;

TEST_P(Harmful, Fails) {
  EXPECT_EQ(outcome_.status, 1) << outcome_;
  EXPECT_THAT(kinds(true), Contains(GetParam().at("kind").string()));
  if (!marksBlame_) return;
  for (const llvm::json::Object& change : changes(true))
    EXPECT_THAT(sourceLine(change), HasSubstr("BLAME"));
}

TEST_P(Harmless, Passes) {
  EXPECT_EQ(outcome_.status, 0) << outcome_;
  std::vector<std::string> reported = kinds(false);
  std::erase(reported, "new-finding");
  EXPECT_EQ(reported, GetParam().stringsAt("kind"));
}

TEST_P(Undecided, ExitsTwo) {
  EXPECT_EQ(outcome_.status, 2) << outcome_;
  EXPECT_EQ(report_.getBoolean("passed"), false);
  EXPECT_THAT(kinds(true), IsEmpty());
}

std::string nameOf(const testing::TestParamInfo<Toml>& info) { return info.param.key(); }

INSTANTIATE_TEST_SUITE_P(Edit, Harmful, testing::ValuesIn(edits("harmful")), nameOf);
INSTANTIATE_TEST_SUITE_P(Edit, Harmless, testing::ValuesIn(edits("harmless")), nameOf);
INSTANTIATE_TEST_SUITE_P(Edit, Undecided, testing::ValuesIn(edits("undecided")), nameOf);

}  // namespace
}  // namespace vramscope::test
