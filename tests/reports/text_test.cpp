#include "reports/diagnostics.h"
#include "reports/diff_reports.h"
#include "reports/map_reports.h"
#include "tests/reports/sample_map.h"
#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

ReportOptions withSource() {
  return {.readSource = [](const std::string& file) -> std::optional<std::string> {
    if (file != "src/prove.cu") return std::nullopt;
    return std::string(19, '\n') + "\t   d_work = gpu.acquire(n);\r\n";
  }};
}

TEST(LintText, ReadsAsACompilerPrintsIt) {
  EXPECT_THAT(
      lintText(sampleMap(), withSource()),
      testing::StartsWith(
          "src/prove.cu:20:5: warning: `d_work` leaks if the upload throws [leak-on-error-path]\n"
          "   20 |     d_work = gpu.acquire(n);\n"
          "      |     ^\n"
          "src/prove.cu:24:5: note: this throws\n"
          "  fix: Give it an owner.\n"));
  EXPECT_THAT(lintText(sampleMap(), {}),
              EndsWith("1 warning, 1 note; 1 accepted; 1 place not understood.\n"));
}

TEST(LintText, ACleanMapSaysSo) { EXPECT_EQ(lintText(Map(), {}), "No findings.\n"); }

TEST(LintText, OnlyTheColorOptionGivesEscapeCodes) {
  Map map = sampleMap();
  map.findings[0].message = "\033[2J";
  EXPECT_THAT(lintText(map, {}), Not(HasSubstr("\033")));
  EXPECT_THAT(lintText(map, {.color = true}), HasSubstr("\033[1;35mwarning:"));
}

TEST(Text, ANewlineInAFilesNameStartsNoLine) {
  const std::string name = "a\nforged.cu";
  Map map = sampleMap();
  Event& work = eventOf(map, "d_work");
  work.path[0].at.file = work.path[1].at.file = map.findings[0].at.file = name;
  gate::Verdict verdict;
  gate::Change& change = verdict.changes.emplace_back();
  change.fails = true;
  change.site = work.userLine();
  change.event = work;
  change.message = "new in " + name;
  for (const std::string& text :
       {textReport(map, {}), lintText(map, {}), explainReport(map, name, 20, {}),
        diffText(verdict, false), errorOf([&] { explainReport(map, name, 999, {}); })})
    EXPECT_THAT(
        text, testing::AllOf(HasSubstr("a forged.cu"), Not(testing::ContainsRegex("\n *forged"))));
}

TEST(Sarif, DoublesBraces) {
  const Map map = sampleMap();
  const Diagnostic diagnostic{
      "leak", Level::Warning, "`pair{0}` leaks", {.at = {"a.cu", 1}}, {{{"a.cu", 2}, "}"}}};
  EXPECT_THAT(sarifReport({diagnostic}, RepositoryPaths(map, ""), true),
              HasAll("`pair{{0}}` leaks", R"("}}")"));
}

TEST(LintMarkdown, HasFindingsAndGapsAlone) {
  const std::string text = lintMarkdown(sampleMap(), {});
  EXPECT_THAT(text, HasAll("1 warning, 1 note", "leak-on-error-path", "`notify`"));
  EXPECT_THAT(text, Not(HasSubstr("Peak")));
}

TEST(TextReport, AlignsTablesAndDrawsBars) {
  const std::string text = textReport(sampleMap(), {});
  EXPECT_THAT(text, HasAll("  Variable   Size  Where", "  d_work    8 GiB  prove.cu:20"));
  EXPECT_THAT(lineWith(text, "d_work (8 GiB)"), HasSubstr("·██"));
}

TEST(Explain, GivesPathLockPhaseAndSize) {
  EXPECT_THAT(explainReport(sampleMap(), "prove.cu", 20, withSource()),
              HasAll("src/prove.cu:11 in prove, which starts a thread", "> src/prove.cu:20",
                     "d_work = gpu.acquire(n);", "always inside gpu_lock, taken at prove.cu:10",
                     "started and joined", "Phase: per-proof", "domain_size = 1 << lg",
                     "8589934592", "leak-on-error-path"));
}

TEST(Explain, TakesALongerPathToo) {
  EXPECT_THAT(explainReport(sampleMap(), "/home/me/app/src/prove.cu", 14, {}),
              HasAll("first-use. A global keeps it.", "0 in each later proof"));
}

TEST(Explain, SaysWhyACallIsNotInTheMap) {
  EXPECT_THAT(explainReport(sampleMap(), "old.cu", 5, {}), HasSubstr("no entry calls old"));
}

TEST(Explain, PointsToWhatIsNear) {
  EXPECT_THAT(errorOf([] { explainReport(sampleMap(), "prove.cu", 19, {}); }),
              HasSubstr("nearest lines that reach one are 20, 22"));
  EXPECT_THAT(errorOf([] { explainReport(sampleMap(), "prov.cu", 20, {}); }),
              HasSubstr("did you mean prove.cu"));
}

}  // namespace
}  // namespace vramscope::test
