// Runs the C++ idioms of fixtures/idioms on the host, and compares the map with what they
// allocated.

#include <gtest/gtest.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "project/paths.h"
#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

using Json = nlohmann::json;

const std::string kFolder = VRAMSCOPE_SOURCE_DIR "/fixtures/idioms";

std::vector<std::string> idiomsIn(const std::string& name) {
  std::vector<std::string> idioms;
  std::ifstream file(kFolder + "/" + name);
  for (std::string line; std::getline(file, line);)
    if (!line.starts_with('#')) idioms.push_back(line);
  return idioms;
}

/// The allocations of an entry, their bytes, and the peak.
Json predicted(const Json& map, const std::string& entry) {
  Json figures = {0, 0, nullptr};
  for (const Json& event : map["events"]) {
    if (event["entry"] != entry || event["op"] != "alloc") continue;
    for (const auto& [index, key] : {std::pair{0, "count"}, std::pair{1, "total_bytes"}})
      figures[index] = figures[index].is_null() || event[key].is_null()
                           ? Json()
                           : Json(figures[index].get<uint64_t>() + event[key].get<uint64_t>());
  }
  for (const Json& one : map["entries"])
    if (one["name"] == entry) figures[2] = one["first_call"]["device"]["bytes"];
  return figures;
}

TEST(Idioms, AgreeWithTheCompiledProgram) {
  std::vector<std::string> idioms = idiomsIn("exact.txt");
  const size_t exact = idioms.size();
  ASSERT_GT(exact, 100U);
  for (const std::string& idiom : idiomsIn("partial.txt")) idioms.push_back(idiom);
  std::string source = "#include \"prelude.h\"\n";
  std::string main = "#ifdef ON_HOST\nint main() {\n";
  for (size_t i = 0; i < idioms.size(); ++i) {
    source += "void idiom" + std::to_string(i) + "(size_t n) { " + idioms[i] + " }\n";
    main += "  measure(idiom" + std::to_string(i) + ", 10);\n";
  }
  const Workspace work;
  work.write("idioms.cu", source + main + "}\n#endif\n");
  const std::string flags = " -std=c++20 -w -I" + shellQuote(kFolder);
  std::istringstream runs(work.must(shellQuote(VRAMSCOPE_CXX) + flags +
                                    " -DON_HOST -pthread -x c++ idioms.cu -o idioms && ./idioms"));
  const Json map = Json::parse(
      work.must("vramscope map idioms.cu --no-toolkit --format json --set n=10 --" + flags));

  // Some idioms cut their input to an int on purpose.
  for (const Json& finding : map["findings"])
    EXPECT_TRUE(finding["level"] == "note" || finding["rule"] == "size-overflow") << finding;
  for (size_t i = 0; i < idioms.size(); ++i) {
    SCOPED_TRACE(idioms[i]);
    const std::string entry = "idiom" + std::to_string(i);
    Json measured;
    runs >> measured;
    const Json figures = predicted(map, entry);
    const bool hasGap = std::ranges::any_of(map["coverage"]["gaps"],
                                            [&](const Json& gap) { return gap["entry"] == entry; });
    EXPECT_FALSE(i < exact && hasGap);
    for (size_t k = 0; k < measured.size(); ++k)
      EXPECT_TRUE(figures[k] == measured[k] || (i >= exact && (hasGap || figures[k].is_null())))
          << figures << " for " << measured;
  }
}

TEST(Idioms, ReadTheCommandLineAsTheCompiledProgramDoes) {
  const std::vector<std::string> idioms = idiomsIn("arguments.txt");
  ASSERT_GT(idioms.size(), 10U);
  std::string source = "#include \"prelude.h\"\nstatic int argc;\nstatic char** argv;\n";
  std::string main = "int main(int count, char** words) {\n  argc = count;\n  argv = words;\n";
  for (size_t i = 0; i < idioms.size(); ++i) {
    source += "void idiom" + std::to_string(i) + "(size_t) { " + idioms[i] + " }\n";
    main += "  RUN(idiom" + std::to_string(i) + ");\n";
  }
  const Workspace work;
  work.write("idioms.cu", source + main + "}\n");
  const std::string flags = " -std=c++20 -w -I" + shellQuote(kFolder);
  work.must(shellQuote(VRAMSCOPE_CXX) + flags +
            " -DON_HOST '-DRUN(f)=measure(f, 0)' -pthread -x c++ idioms.cu -o idioms");

  for (const std::string line : {"", "-b 24 -f 2.5 -v", "large 12k --size=300 --shape=6x7 '' --qui",
                                 "in -vb8 --si 40 'a b' -z -- -v 5"}) {
    std::istringstream runs(work.must("./idioms " + line));
    const Json map =
        Json::parse(work.must("vramscope map idioms.cu --no-toolkit --format json --args " +
                              shellQuote(line) + " -- '-DRUN(f)=f(0)'" + flags));
    for (size_t i = 0; i < idioms.size(); ++i) {
      Json own = {{"events", Json::array()}, {"entries", Json::array()}};
      for (const Json& event : map["events"])
        if (event["path"].dump().find("\"idiom" + std::to_string(i) + '"') != std::string::npos)
          own["events"].push_back(event);
      Json measured;
      runs >> measured;
      measured[2] = nullptr;
      EXPECT_EQ(predicted(own, "main"), measured) << line << '\n' << idioms[i];
    }
  }
}

}  // namespace
}  // namespace vramscope::test
