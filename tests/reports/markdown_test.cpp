#include "reports/map_reports.h"
#include "reports/markdown_text.h"
#include "tests/reports/sample_map.h"

namespace vramscope::test {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string report(const Map& map = sampleMap(), const ReportOptions& options = {}) {
  return markdownReport(map, options);
}

TEST(MarkdownText, MarkupStaysText) {
  EXPECT_EQ(markdown::escape("<b>*a* [x](y) d_b _z_\n"),
            "&lt;b&gt;\\*a\\* \\[x\\](y) d_b \\_z\\_ ");
  EXPECT_EQ(markdown::code("a`b"), "`` a`b ``");
  EXPECT_EQ(markdown::prose("frees `a<b>` <i>"), "frees `a<b>` &lt;i&gt;");
  EXPECT_EQ(markdown::codeBlock("```"), "````\n```\n````\n\n");
}

TEST(MarkdownText, ATableProtectsPipesAndDropsEmptyColumns) {
  markdown::Table table({{"A"}, {"Unused"}, {"N", markdown::Align::Right}});
  table.add({markdown::code("a|b"), "", "1"});
  EXPECT_EQ(table.render(), "| A | N |\n| --- | --: |\n| `a\\|b` | 1 |\n\n");
}

TEST(Markdown, OpensWithTheVerdictAndThePerProofAllocations) {
  const std::string text = report();
  EXPECT_THAT(text.substr(0, text.find("\n## ")),
              HasAll("**1 per-proof allocation** inside `gpu_lock`", "12,884,901,888 bytes",
                     "`d_work` and `d_cache` live", "1 warning", "**Incomplete:**", "lib 1.2.3",
                     "`lgg` names no input"));
  EXPECT_EQ(lineWith(text, "## "), "## What would save most time");
  EXPECT_EQ(lineWith(text.substr(text.find("\n## ") + 4), "## "),
            "## Per-proof allocations inside `gpu_lock`");
  EXPECT_THAT(lineWith(text, "| `d_work`"),
              HasAll("8 GiB", "`prove.cu:20`", "`Gpu::acquire` → `cudaMallocAsync`",
                     "`prove.cu:30` (scope end)"));
}

TEST(Markdown, KeepsFirstUseAndInitApart) {
  const std::string once = sectionOf(report(), "First-use");
  EXPECT_THAT(lineWith(once, "`d_cache`"), HasAll("first-use", "`gpu_lock`", "global"));
  EXPECT_THAT(lineWith(once, "`table`"), HasAll("(pinned)", "init", "outside", "caller"));
}

TEST(Markdown, FoldsAwayWhatDoesNotHappen) {
  const std::string text = report();
  EXPECT_THAT(sectionOf(text, "Per-proof"), Not(HasSubstr("d_dense")));
  EXPECT_THAT(lineWith(text, "`d_dense`"), HasSubstr("if `!split`"));
  EXPECT_THAT(text, Not(HasSubstr("cudaDeviceSynchronize")));
}

TEST(Markdown, TotalsTheTrafficInsideTheLock) {
  const std::string text = report(sampleMap(), {.busBytesPerSecond = static_cast<double>(kGiB)});
  EXPECT_EQ(lineWith(text, "| host-to-device"),
            "| `gpu_lock` | host-to-device | 11 | 11 GiB | 3 GiB | 8 GiB | 11.00 s |");
  EXPECT_THAT(lineWith(sectionOf(text, "Syncs"), "prove.cu:27"), HasAll("| 8 |", "in a loop"));
}

TEST(Markdown, AnUnknownSizeMakesATotalABound) {
  Map map = sampleMap();
  eventOf(map, "d_points").total = {};
  EXPECT_THAT(lineWith(report(map), "| host-to-device"), HasSubstr("at least 3 GiB"));
  eventOf(map, "d_points").total = {kGiB, 2 * kGiB};
  EXPECT_THAT(lineWith(report(map), "| host-to-device"), HasSubstr("between 4 GiB and 5 GiB"));
}

TEST(Markdown, SaysWhichCardsItFits) {
  const std::string text = report(sampleMap(), {.budget = 16 * kGiB, .workers = 2});
  EXPECT_THAT(lineWith(text, "Budget"), HasAll("failed", "20 GiB for 2 workers"));
  EXPECT_THAT(text, HasAll("| 1 | 12 GiB | no | barely | fits |",
                           "| 2 | 20 GiB | no | no | no | fits |", "each needs 8 GiB"));
}

TEST(Markdown, AdvisesHoistingWithItsCost) {
  EXPECT_THAT(sectionOf(report(), "Could be"), HasAll("adds 8 GiB", "`d_work`", "`lg`"));
}

TEST(Markdown, ChartsLifetimes) {
  EXPECT_THAT(report(),
              HasAll("```mermaid\ngantt", "gpu_lock :done, 0, 5",
                     "d_cache (4 GiB) :crit, active, 1, 6", "d_work (8 GiB) :crit, active, 2, 4"));
}

TEST(Markdown, MarksNothingAsLiveAtAPeakThatIsNotKnown) {
  Map map = sampleMap();
  map.entries.back().firstCall.device.bytes.reset();
  EXPECT_THAT(report(map), Not(testing::AnyOf(HasSubstr(":crit"), HasSubstr("is marked"))));
}

TEST(Markdown, GivesFormulasAndAScenarioToFillIn) {
  EXPECT_THAT(report(),
              HasAll("domain_size = 1 << lg  // 268435456\nbytes = domain_size * 32",
                     "[values]\n\"lg\" = 28", "\"card\" = -1", "# \"points.size()\" =  # uint64"));
}

TEST(Markdown, ListsFindingsAndCoverage) {
  EXPECT_THAT(sectionOf(report(), "Findings"),
              HasAll("leak-on-error-path", "1. `prove.cu:24`: this throws", "Give it an owner.",
                     "once per process"));
  EXPECT_THAT(sectionOf(report(), "Coverage"),
              HasAll("nothing\n\n`sort.cuh`.", "`notify` has no body", "cudaMallocManaged",
                     "cudaMallocPitch"));
}

TEST(Markdown, SaysWhenAGuardedLockDoesNotExist) {
  Map map = sampleMap();
  map.missingLocks = {"gpu_lock"};
  map.regions.clear();
  for (Event& event : map.events) event.locks.clear();
  EXPECT_THAT(report(map), HasAll("This code has no** `gpu_lock`", "## Per-proof allocations\n"));
}

TEST(Markdown, TellsApartPathsThatShareTheirUserLine) {
  Map map = sampleMap();
  Event twin = eventOf(map, "d_work");
  twin.id = twin.variable = "d_twin";
  twin.path[0].at = {"other/prove.cu", 5, 1};
  map.events.push_back(twin);
  EXPECT_THAT(lineWith(report(map), "| `d_twin`"),
              HasSubstr("`other/prove.cu:5 › src/prove.cu:20`"));
}

TEST(Markdown, NamesStayText) {
  Map map = sampleMap();
  map.profile = "<script>";
  eventOf(map, "d_work").variable = "a|b:<i>\n%%";
  EXPECT_THAT(report(map),
              HasAll("map: &lt;script&gt;", "| `a\\|b:<i> %%` |", "a b  i     (8 GiB) :crit"));
}

TEST(Markdown, AHugeMapStillFitsACommentAndKeepsEverySection) {
  Map map = sampleMap();
  const std::vector<Event> events = map.events;
  for (int i = 0; i < 400; ++i) {
    for (const Event& event : events)
      map.events.emplace_back(event).path[event.userFrame].at.line += i;
    map.findings.push_back(map.findings.front());
  }
  const std::string text = report(map);
  EXPECT_LE(text.size(), markdown::kCommentLimit);
  EXPECT_THAT(text, HasAll("more; `--format html`", "## Coverage"));
}

TEST(Markdown, AnEmptyMapSaysSo) { EXPECT_THAT(report(Map()), HasSubstr("0 allocations")); }

TEST(Markdown, LongFormulasGiveWayToTheAllocations) {
  Map map = sampleMap();
  Event event = eventOf(map, "d_work");
  event.size.where.assign(40, {"step", std::string(100, 'x')});
  for (int i = 0; i < 40; ++i) {
    event.id = event.variable = "d_" + std::to_string(i);
    ++event.path[event.userFrame].at.line;
    map.events.push_back(event);
  }
  const std::string text = report(map);
  EXPECT_LE(text.size(), markdown::kCommentLimit);
  EXPECT_THAT(sectionOf(text, "Per-proof"), HasSubstr("`d_39`"));
  EXPECT_THAT(sectionOf(text, "Formulas"), HasSubstr("and more; `--format html`"));
}

TEST(Markdown, TheVerdictDoesNotPassOffUnknownHostMemoryAsPinned) {
  Map map = sampleMap();
  eventOf(map, "d_points").hostMemory = HostMemory::Unknown;
  EXPECT_THAT(lineWith(report(map), "**Inside**"),
              HasSubstr("(11 GiB, 3 GiB of it pageable, 8 GiB not known to be pinned)"));
}

TEST(Markdown, FoldsTheStepsOfALongFinding) {
  Map map = sampleMap();
  map.findings.front().related.resize(9, {{"src/prove.cu", 3}, "calls on"});
  EXPECT_THAT(report(map), HasSubstr("<summary>The 9 steps to the leak-on-error-path</summary>"));
}

TEST(Markdown, LeavesOutLocksThatHoldNothing) {
  Map map = sampleMap();
  map.regions.push_back({.lock = "idle_lock"});
  EXPECT_THAT(sectionOf(report(map), "Lock regions"),
              testing::AllOf(HasSubstr("gpu_lock"), Not(HasSubstr("idle_lock"))));
}

TEST(Markdown, NamesTheLocksThatCouldStandForAMissingOne) {
  Map map = sampleMap();
  map.guardedLocks = map.missingLocks = {"card_lock"};
  EXPECT_THAT(lineWith(report(map), "This code has no"), HasAll("inside `gpu_lock`", "`--lock`"));
}

TEST(Markdown, AMapOfCodeThatDoesNotParseDoesNotLookClean) {
  Map map;
  map.missingLocks = {"gpu_lock"};
  map.coverage = {.complete = false, .gaps = {{GapKind::Parse, {"a.cu", 3}, "", "no such type"}}};
  const std::string text = report(map);
  EXPECT_THAT(text.substr(0, text.find("0 allocations")),
              HasAll("does not parse", "`a.cu:3`: no such type"));
  EXPECT_THAT(text, Not(HasSubstr("This code has no")));
}

TEST(Markdown, HoistingNamesTheCardInPlaceOfItsProperties) {
  Map map = sampleMap();
  map.inputs.push_back({.name = "major"});
  eventOf(map, "d_work").size.inputs = {"major", "lg"};
  EXPECT_THAT(sectionOf(report(map), "Could be"), HasSubstr("`lg` and the card"));
}

TEST(Markdown, ACacheIsNotCountedByTheLoopsAroundIt) {
  Map map = sampleMap();
  Event& cache = eventOf(map, "d_cache");
  cache.count.reset();
  cache.inLoop = true;
  cache.countExpr = "batches";
  EXPECT_THAT(lineWith(report(map), "| `d_cache`"), HasSubstr("| until cached |"));
}

TEST(Markdown, SaysWhetherRegistrationsAreUndone) {
  Map map = sampleMap();
  EXPECT_THAT(sectionOf(report(map), "Registered"), HasAll("was understood", "Nothing calls"));
  eventOf(map, "table").op = Op::Pin;
  EXPECT_THAT(sectionOf(report(map), "Registered"),
              HasAll("`prove.cu:3`", "No way out", "resized"));
  map.findings.front().rule = "missing-unregister";
  EXPECT_THAT(sectionOf(report(map, {.rulesOff = {"stale-registration"}}), "Registered"),
              HasAll("**1 finding** of `missing-unregister`", "`stale-registration` is off"));
}

TEST(Markdown, DoesNotRuleOutACardThatTheCodeAdaptsTo) {
  Map map = sampleMap();
  map.inputs.push_back({.name = "totalGlobalMem", .value = Number(24 * kGiB)});
  EXPECT_THAT(report(map),
              HasAll("| 1 | 12 GiB | no † | barely | fits | fits | fits † |", "a card of 24 GiB"));
}

TEST(Markdown, TellsApartBranchesAndNamesakes) {
  Map map = sampleMap();
  Event& dense = eventOf(map, "d_dense");
  dense.count.reset();
  dense.variable = "d_work";
  dense.wrapper = "gpu::Buffer::Buffer";
  dense.path[dense.userFrame].function = "dense";
  EXPECT_THAT(lineWith(report(map), "`d_work` in `dense`"), HasAll("`!split`", "`gpu::Buffer` →"));
  map.events.push_back(Event(dense));
  EXPECT_THAT(lineWith(report(map), "per-proof allocations**"), HasSubstr("the inputs decide"));
}

TEST(Markdown, PointsToABuiltInScenario) {
  Map map = sampleMap();
  map.peak.device = {.missing = {"lg"}};
  EXPECT_THAT(lineWith(report(map, {.suggestedScenario = "large"}), "**Peak"),
              HasSubstr("`--scenario large`"));
}

/// The sample, with six tables of 1 KiB that one function makes on first use.
Map withTables() {
  Map map = sampleMap();
  Event table = eventOf(map, "d_cache");
  table.size = {.expr = "1024", .bytes = 1024};
  table.totalBytes = 1024;
  table.path[table.userFrame].function = "Tables::Tables";
  for (int i = 0; i < 6; ++i) {
    table.id = "table" + std::to_string(i);
    table.variable = i < 2 ? "d_roots" : table.id;
    map.events.push_back(table);
    map.peak.device.live.push_back(table.id);
  }
  map.peak.device.bytes = map.peak.device.atMost = map.peak.device.atLeast += uint64_t{6} * 1024;
  return map;
}

TEST(Markdown, SmallTablesAreOneRowThatOpens) {
  EXPECT_THAT(lineWith(sectionOf(report(withTables()), "First-use"), "Tables"),
              HasAll("<summary>6 allocations in Tables</summary>", "`d_roots` 1 KiB × 2",
                     "`table5` 1 KiB", "6 KiB in all"));
}

TEST(Markdown, WhatIsLiveAddsUpToThePeak) {
  EXPECT_THAT(sectionOf(report(withTables()), "Peak"),
              HasAll("| 6,144 |", "| **Total** | 12.00 GiB | 12,884,908,032 |"));
  Map map = sampleMap();
  eventOf(map, "d_work").totalBytes = 24 * kGiB;
  map.peak.device.bytes = map.peak.device.atLeast = 28 * kGiB;
  EXPECT_THAT(report(map), HasSubstr("| `d_work` × 3 | 24 GiB |"));
  map.peak.device.bytes = map.peak.device.atLeast = 20 * kGiB;
  EXPECT_THAT(lineWith(report(map), "more blocks of these"), HasSubstr("| 8 GiB |"));
}

TEST(Markdown, TheFirstScreenSaysWhetherItFitsAndWhatToDo) {
  Map map = sampleMap();
  map.device = "t4";
  map.cardMemory = 10 * kGiB;
  EXPECT_THAT(report(map), HasAll("**Does not fit** `t4`: it requests 12 GiB of 10 GiB",
                                  "**Do first:** lower the peak"));
  map.cardMemory = 16 * kGiB;
  map.peak.footprint.needs = 13 * kGiB;
  EXPECT_THAT(report(map), HasSubstr("**Fits** `t4` (16 GiB): a card needs 13 GiB"));
  map.peak.footprint.needs = 17 * kGiB;
  EXPECT_THAT(report(map), HasSubstr("**May not fit**"));
}

TEST(Markdown, DoesNotAdviseTheScenarioThatWasPassed) {
  Map map = sampleMap();
  map.scenario = "large";
  map.peak.device = {.missing = {"points.size()"}};
  EXPECT_THAT(report(map), testing::AllOf(HasSubstr("give `points.size()` a value with `--set`"),
                                          Not(HasSubstr("`--scenario"))));
}

TEST(Markdown, TheChartKeepsNamesInAnyScript) {
  Map map = sampleMap();
  eventOf(map, "d_work").variable = "größe_缓冲";
  EXPECT_THAT(report(map), HasSubstr("größe_缓冲 (8 GiB) :crit"));
}

}  // namespace
}  // namespace vramscope::test
