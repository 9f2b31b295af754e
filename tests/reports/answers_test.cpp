// What the audit answers, and what it puts first.

#include "reports/explanation.h"
#include "reports/map_reports.h"
#include "tests/reports/sample_map.h"

namespace vramscope::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string report(const Map& map, const ReportOptions& options = {}) {
  return markdownReport(map, options);
}

std::string doFirst(const Map& map, const ReportOptions& options = {}) {
  return lineWith(report(map, options), "**Do first:**");
}

/// Adds copies of an event, whose frame `frame` is on the lines from `line` on.
void repeat(Map& map, const std::string& id, unsigned times, size_t frame, unsigned line) {
  Event event = eventOf(map, id);
  for (unsigned i = 0; i < times; ++i) {
    event.id = id + std::to_string(i);
    event.path[frame].at.line = line + i;
    map.events.push_back(event);
  }
}

TEST(Answers, ALongAuditKeepsThemAndNamesWhatItLeavesOutOnce) {
  Map map = sampleMap();
  EXPECT_THAT(report(map), AllOf(HasSubstr("<summary>Copies with no pageable side"),
                                 Not(HasSubstr("--format"))));
  repeat(map, "d_points", 400, 1, 100);
  const std::string text = report(map);
  EXPECT_LT(text.size(), 25'000U);
  EXPECT_THAT(lineWith(text, "| `d_witness`"), HasAll("`prove.cu:24`", "pageable", "3 GiB"));
  EXPECT_THAT(sectionOf(text, "Could be"), HasSubstr("| `d_work` |"));
  EXPECT_THAT(lineWith(text, "--format"),
              HasAll("Left out", "Copies with no pageable side, on 401 lines"));
  EXPECT_EQ(text.find("--format"), text.rfind("--format"));
  EXPECT_THAT(htmlReport(map, {}), HasSubstr("prove.cu:499"));
}

TEST(Answers, ALongAuditHasAKnownSizesFormulaUnderFormulasAlone) {
  Map map = sampleMap();
  EXPECT_THAT(sectionOf(report(map), "Per-proof"), HasSubstr("domain_size * 32"));
  repeat(map, "d_points", 400, 1, 100);
  EXPECT_THAT(sectionOf(report(map), "Per-proof"), Not(HasSubstr("domain_size * 32")));
  EXPECT_THAT(sectionOf(report(map), "Formulas"), HasSubstr("domain_size * 32"));
}

TEST(Answers, ThePathsThroughOneLineAreOneRowWithTheirSum) {
  Map map = sampleMap();
  repeat(map, "d_witness", 2, 0, 50);
  repeat(map, "wait", 9, 0, 50);
  EXPECT_THAT(lineWith(report(map), "| `d_witness`"),
              HasAll("`prove.cu:24` from `prove.cu:11, :50, :51`", "| 9 | 9 GiB |"));
  EXPECT_THAT(lineWith(report(map), "| `prove.cu:27`"), HasAll("on 10 paths", "| 80 |"));
}

TEST(Answers, EverySyncInsideTheLockIsListed) {
  Map map = sampleMap();
  repeat(map, "wait", 30, 1, 100);
  const std::string syncs = sectionOf(report(map), "Syncs");
  EXPECT_THAT(syncs, AllOf(HasSubstr("prove.cu:129"), Not(HasSubstr("<details>"))));
}

TEST(Answers, OnlyRustCallsThatAllocateGetARow) {
  Map map = sampleMap();
  map.foreign = {{.api = "cudaHostAlloc", .at = {"pool.rs", 5}, .allocates = true},
                 {.kind = ForeignKind::EntryCall, .api = "clone_key", .at = {"lib.rs", 9}}};
  EXPECT_THAT(report(map), AllOf(HasSubstr("`pool.rs:5`"), Not(HasSubstr("clone_key"))));
  EXPECT_THAT(htmlReport(map, {}), HasSubstr("clone_key"));
}

TEST(Answers, ARegistrationThatIsListedElsewhereIsNotDenied) {
  Map map = sampleMap();
  map.foreign = {{.api = "cudaHostRegister", .at = {"pool.rs", 5}, .allocates = true}};
  map.coverage.unreached[0].api = "cuMemHostRegister";
  map.coverage.inactive[0].api = "cudaHostRegister";
  EXPECT_THAT(sectionOf(report(map), "Registered"),
              AllOf(Not(HasSubstr("Nothing calls")),
                    HasAll("Not checked", "`pool.rs:5` (in Rust)", "old.cu:5` (no entry",
                           "`gpu.h:50` (in an inactive")));
}

TEST(Answers, TheFootprintsPartsDoNotContradictThePeak) {
  Map map = sampleMap();
  map.peak.footprint = {.bytes = 15 * kGiB, .parts = {{"pools", 8 * kGiB}, {"requests", 7 * kGiB}}};
  map.peak.cards = {{0, map.peak.device, map.peak.footprint}};
  const std::string cards = sectionOf(report(map), "What each card");
  EXPECT_THAT(lineWith(cards, "| 0 |"), AllOf(HasSubstr("12 GiB"), Not(HasSubstr("7 GiB"))));
  EXPECT_THAT(cards,
              HasAll("at another moment than the peak", "8 GiB idle in pools and 7 GiB in use"));
}

TEST(Answers, SaysThatPageableMemoryIsNotCounted) {
  EXPECT_THAT(lineWith(report(sampleMap()), "**Peak:**"),
              HasSubstr("Pageable host memory is not counted"));
}

TEST(Answers, TheEnginesOwnWordsStayOut) {
  Map map = sampleMap();
  map.coverage.approximations = {{Shortcut::Summary, Bias::Wider, {"src/prove.cu", 3}}};
  Event& work = eventOf(map, "d_work");
  work.count.reset();
  work.inLoop = true;
  work.countExpr = "cards * turns";
  work.size.where.push_back({"domain_size_at_19", "domain_size / 2", {"src/prove.cu", 19}});
  work.size.expr = "domain_size_at_19 * 32";
  const std::string text = report(map);
  EXPECT_THAT(text, HasSubstr("domain_size = domain_size / 2\nbytes = domain_size * 32"));
  for (const char* word : {"_at_19", "* turns", "`summary`"})
    EXPECT_THAT(text, Not(HasSubstr(word)));
}

TEST(Answers, AValueGetsAPrimeWhileTheEarlierOneIsNeeded) {
  const Event event{.size = {.expr = "n + n_at_7 + shape.n_at_7 + n_at_70",
                             .where = {{"n", "4", {"a.cu", 3}}, {"n_at_7", "n * 2", {"a.cu", 7}}}}};
  EXPECT_EQ(sizeSteps(event), "n = 4\nn' = n * 2\nbytes = n + n' + shape.n_at_7 + n_at_70\n");
}

TEST(Answers, TheCallsThatLeadToAStepShareItsLine) {
  Map map = sampleMap();
  map.findings[0].related = {{{"src/prove.cu", 11}, "prove starts a thread in work"},
                             {{"src/prove.cu", 20}, "work calls Gpu::acquire"},
                             {{"lib/gpu.h", 7}, "cudaMalloc allocates it"}};
  EXPECT_THAT(report(map),
              HasSubstr("1. `prove.cu:11` › `:20` › `gpu.h:7`: cudaMalloc allocates it\n\n"));
}

TEST(Answers, NotesOnLocksAreLeftToTheTablesButNotInLint) {
  EXPECT_THAT(report(sampleMap()),
              AllOf(HasSubstr("1 note marks"), Not(HasSubstr("the host waits"))));
  EXPECT_THAT(lintMarkdown(sampleMap(), {}), HasSubstr("the host waits"));
}

TEST(DoFirst, APossibleRaceComesBeforeTimeAndTimeBeforeAMislabelledCopy) {
  Map map = sampleMap();
  eventOf(map, "d_witness").extent = 3 * kGiB;
  map.findings = {{"copy-direction", Level::Warning, {"lib/gpu.h", 7}, "it is marked wrongly"}};
  EXPECT_THAT(doFirst(map), HasAll("Pin once", "`d_witness`", "saves up to"));
  map.findings.push_back({"stream-race", Level::Warning, {"lib/gpu.h", 9}, "two may write"});
  EXPECT_THAT(doFirst(map), HasSubstr("`stream-race` at `gpu.h:9`"));
  map.findings.push_back({"stream-race", Level::Warning, {"src/prove.cu", 30}, "two may write"});
  EXPECT_THAT(doFirst(map), HasSubstr("`stream-race` at `prove.cu:30`"));
}

TEST(DoFirst, ASlightFaultCountsOnlyInTheProjectsOwnCode) {
  Map map = sampleMap();
  map.events.clear();
  map.findings = {{"copy-direction", Level::Warning, {"lib/gpu.h", 7}, "it is marked wrongly"}};
  EXPECT_EQ(doFirst(map), "");
  map.findings[0].at.file = "src/prove.cu";
  EXPECT_THAT(doFirst(map), HasSubstr("`copy-direction`"));
}

TEST(DoFirst, AJobThatIsTooLargeLeadsToThePlanForThePeak) {
  const auto leadsToPlan = HasSubstr("`vramscope plan --for peak`");
  Map map = sampleMap();
  EXPECT_THAT(doFirst(map, {.budget = 12 * kGiB}), Not(leadsToPlan));
  EXPECT_THAT(doFirst(map, {.budget = 12 * kGiB, .headroom = 1}), leadsToPlan);
  map.cardMemory = 13 * kGiB;
  map.peak.footprint.needs = 14 * kGiB;
  EXPECT_THAT(doFirst(map), leadsToPlan);
  EXPECT_THAT(report(map, {.budget = 20 * kGiB}), HasAll("Budget met", "May not fit"));
  map.peak = {.device = {.missing = {"lg"}}};
  EXPECT_THAT(doFirst(map, {.budget = kGiB}), HasSubstr("give `lg` a value"));
}

}  // namespace
}  // namespace vramscope::test
