// The rules on their fixtures, where the expectations stand at the offending lines.

#include <llvm/ADT/StringExtras.h>

#include <map>
#include <nlohmann/json.hpp>

#include "project/paths.h"
#include "support/files.h"
#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

const fs::path kFixtures = VRAMSCOPE_SOURCE_DIR "/fixtures";

/// The word after `mark`, for each line that holds it.
std::map<int, std::string> markedLines(const fs::path& file, llvm::StringRef mark) {
  std::map<int, std::string> marked;
  const std::string text = readFile(file);
  int number = 0;
  for (const llvm::StringRef line : llvm::split(text, '\n')) {
    ++number;
    if (line.contains(mark)) marked[number] = line.split(mark).second.trim().split(' ').first;
  }
  return marked;
}

/// The warnings and errors, and the notes of the rule `subject`; "notes" stands for those on
/// events.
Json findingsOf(const fs::path& file, const std::string& subject) {
  const Outcome outcome =
      Workspace().run("map --no-toolkit --format json " + shellQuote(file.native()));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  const Json map = Json::parse(outcome.out);
  Json findings = Json::array();
  for (const Json& finding : map["findings"])
    if (finding["level"] != "note" || finding["rule"] == subject ||
        (subject == "notes" && finding["rule"] != "unchecked-alloc"))
      findings.push_back(finding);
  return findings;
}

std::vector<std::string> namesIn(const std::string& folder) {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(kFixtures / folder))
    if (entry.path().extension() != ".cuh") names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

std::string testName(const testing::TestParamInfo<std::string>& info) {
  std::string name = info.param;
  std::ranges::replace_if(name, std::not_fn(llvm::isAlnum), '_');
  return name;
}

/// A file of fixtures/rules has a finding at each `expect: RULE`, and no other. `A|B` takes either.
class RuleFixture : public testing::TestWithParam<std::string> {};

TEST_P(RuleFixture, HasTheExpectedFindingsAndNoOthers) {
  const fs::path file = kFixtures / "rules" / GetParam();
  std::map<int, std::string> expected = markedLines(file, "expect:");
  ASSERT_THAT(expected, testing::Not(testing::IsEmpty()));
  for (const Json& finding : findingsOf(file, GetParam().substr(0, GetParam().find('.')))) {
    const std::string rule = finding["rule"];
    Json places = finding.value("places", Json::array());
    places.push_back(finding);
    for (const Json& place : places) {
      const int line = place["line"];
      const auto found = expected.find(line);
      if (found != expected.end() && place["file"] == GetParam() &&
          llvm::is_contained(llvm::split(found->second, '|'), rule))
        expected.erase(found);
      else
        ADD_FAILURE_AT(file.c_str(), line) << "unexpected " << rule << ": " << place["message"];
    }
    EXPECT_FALSE(finding["related"].empty() || finding["fix"].empty()) << finding;
  }
  for (const auto& [line, rule] : expected) ADD_FAILURE_AT(file.c_str(), line) << "missed " << rule;
}

INSTANTIATE_TEST_SUITE_P(, RuleFixture, testing::ValuesIn(namesIn("rules")), testName);

TEST(Causes, CallersOfOneWrapperAreOneFindingAndANewOneFailsTheGate) {
  const Workspace work;
  work.write("wrap.cuh", R"(#include <cuda_runtime.h>
    inline void scratch(size_t bytes) { void* p; cudaMalloc(&p, bytes); cudaFree(p); })");
  const std::string callers = R"(#include "wrap.cuh"
    void rows(int m, int n) { scratch(m * n); }
    void tiles(int m, int n) { scratch(m * n); }
  )";
  work.write("a.cu", callers);
  const Json findings = Json::parse(work.run("lint . --no-toolkit --format json").out)["findings"];
  ASSERT_EQ(findings.size(), 1U) << findings;
  EXPECT_EQ(findings[0]["line"], 2);
  EXPECT_EQ(findings[0]["places"].at(0)["line"], 3);

  work.write("base.json", work.run("map . --no-toolkit --format json").out);
  work.write("a.cu", callers + "void planes(int m, int n) { scratch(m * n); }");
  EXPECT_THAT(work.run("check . --no-toolkit --baseline base.json").out,
              testing::ContainsRegex("a.cu:4.*size-overflow|size-overflow.*a.cu:4"));
}

TEST(Sarif, CountsColumnsInCodeUnitsAndLeavesOutWhatIsAccepted) {
  const Workspace work;
  work.write("a.cu", R"(#include <cuda_runtime.h>
void f(void* p) { /* 缓😀 */ cudaMalloc(&p, 1); }
void g(void* p) { cudaMalloc(&p, 1); }  // vramscope: allow(leak) on purpose
)");
  const Json run = Json::parse(work.run("lint . --no-toolkit --format sarif").out)["runs"][0];
  EXPECT_EQ(run["columnKind"], "utf16CodeUnits");
  ASSERT_EQ(run["results"].size(), 1U);
  EXPECT_EQ(run["results"][0]["locations"][0]["physicalLocation"]["region"]["startColumn"], 29);
}

/// A folder RULE--KIND of fixtures/cases holds a whole program with one fault, and its repair.
class Case : public testing::TestWithParam<std::string> {
 protected:
  static std::string rule() { return GetParam().substr(0, GetParam().find("--")); }
};

TEST_P(Case, TheFaultIsReportedOnceAtABlamedLine) {
  const fs::path file = kFixtures / "cases" / GetParam() / "bad.cu";
  const Json findings = findingsOf(file, rule());
  ASSERT_EQ(findings.size(), 1U) << findings;
  EXPECT_EQ(findings[0]["rule"], rule());
  EXPECT_TRUE(markedLines(file, "BLAME").contains(findings[0]["line"])) << findings;
}

TEST_P(Case, TheRepairIsClean) {
  EXPECT_EQ(findingsOf(kFixtures / "cases" / GetParam() / "good.cu", rule()).dump(), "[]");
}

INSTANTIATE_TEST_SUITE_P(, Case, testing::ValuesIn(namesIn("cases")), testName);

}  // namespace
}  // namespace vramscope::test
