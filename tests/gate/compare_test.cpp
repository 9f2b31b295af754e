// The comparison and its reports, on maps that are written out by hand.

#include <gmock/gmock.h>
#include <llvm/Support/JSON.h>

#include "reports/diagnostics.h"
#include "reports/diff_reports.h"
#include "reports/markdown_text.h"
#include "rules/gate/gate.h"

namespace vramscope::gate {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

const LockState kLock{.name = "gpu_lock", .mutex = "mutex", .acquired = {"a.cu", 5, 3}};

/// An allocation inside the lock, at `line` of `run`, through a dependency's wrapper.
Event allocation(const std::string& variable, const std::string& input, unsigned line = 10) {
  return {.id = variable,
          .api = "cudaMalloc",
          .space = Space::Device,
          .variable = variable,
          .entry = "run",
          .path = {{{"a.cu", line, 3}, "run"}, {{"lib/alloc.h", 7, 5}, "take"}},
          .locks = {kLock},
          .size = {.expr = "4 * " + input, .shape = "4 * _", .inputs = {input}},
          .count = 1};
}

Map mapOf(std::vector<Event> events) {
  return {.dependencies = {{"lib"}},
          .regions = {{.lock = kLock.name, .mutex = kLock.mutex}},
          .events = std::move(events)};
}

Verdict judge(const Map& base, const Map& head, std::set<Limit> limits = {}) {
  return compare(base, head, {.locks = {"gpu_lock"}, .failOn = std::move(limits)});
}

std::vector<std::string> summary(const Verdict& verdict) {
  std::vector<std::string> lines;
  for (const Change& change : verdict.changes)
    lines.push_back(std::string(change.fails ? "FAIL " : "") + std::string(nameOf(change.kind)) +
                    (change.event ? " " + change.event->variable : ""));
  return lines;
}

TEST(Compare, ASizeOfTheSameShapeOverAnotherInputIsNoRenaming) {
  const std::vector both{allocation("x", "rows"), allocation("y", "columns")};
  Map base = mapOf(both);
  Map head = mapOf(both);
  base.events.push_back(allocation("old", "rows"));
  head.events.push_back(allocation("new", "columns"));
  EXPECT_THAT(summary(judge(base, head)), ElementsAre("added new", "removed old"));
  head.events.back() = allocation("new", "rows");
  EXPECT_THAT(summary(judge(base, head)), IsEmpty());
}

TEST(Compare, CallsRolledIntoALoopAreNoGrowth) {
  Event loop = allocation("x", "n");
  loop.count = 2;
  const Map base = mapOf({allocation("x", "n"), allocation("y", "n")});
  EXPECT_EQ(judge(base, mapOf({loop})).outcome, Outcome::Passed);
  loop.count = 3;
  EXPECT_EQ(judge(base, mapOf({loop})).outcome, Outcome::Failed);
}

TEST(Compare, ANewEntryIntoAnOldCriticalSectionPasses) {
  const Event old = allocation("x", "n");
  Event again = old;
  again.entry = "run_async";
  again.path.insert(again.path.begin(), {{"a.cu", 40, 3}, "run_async"});
  EXPECT_THAT(summary(judge(mapOf({old}), mapOf({old, again}))), ElementsAre("added x"));
  again.locks[0].acquired.line = 39;
  EXPECT_THAT(summary(judge(mapOf({old}), mapOf({old, again}))), ElementsAre("FAIL added x"));
}

TEST(Compare, BytesUnderOtherValuesAreNotCompared) {
  Map base = mapOf({allocation("x", "n")});
  Map head = base;
  base.inputs = {{.name = "n", .value = int64_t{1}}};
  head.inputs = {{.name = "n", .value = int64_t{2}}};
  base.events[0].size.bytes = 4;
  head.events[0].size.bytes = 8;
  EXPECT_THAT(summary(judge(base, head, {Limit::SizeGrowth})), IsEmpty());
  EXPECT_EQ(judge(base, head, {Limit::PeakGrowth}).outcome, Outcome::Undecided);
}

TEST(Compare, AChangedSizeThatIsNotKnownCannotPassASizeLimit) {
  const Map base = mapOf({allocation("x", "n")});
  Map head = base;
  head.events[0].size.shape = "8 * _";
  EXPECT_EQ(judge(base, head).outcome, Outcome::Passed);
  EXPECT_EQ(judge(base, head, {Limit::SizeGrowth}).outcome, Outcome::Undecided);
}

TEST(Compare, OnlyNewGapsInsideTheLockRaiseDoubt) {
  Map base = mapOf({});
  base.coverage.gaps = {{GapKind::UnseenCall, {"a.cu", 8}, "log", "unseen", "run", {kLock}}};
  Map head = base;
  head.coverage.gaps[0].at.line = 80;
  head.coverage.gaps.push_back({GapKind::UnseenCall, {"a.cu", 90}, "other", "unseen"});
  EXPECT_EQ(judge(base, head).outcome, Outcome::Passed);
  head.coverage.gaps.back().locks = {kLock};
  EXPECT_EQ(judge(base, head).outcome, Outcome::Undecided);
}

TEST(Compare, AProfilesLockMayBeAbsentOnBothSides) {
  EXPECT_EQ(compare({}, {}, {.locks = {"gpu_lock"}}).outcome, Outcome::Undecided);
  EXPECT_EQ(compare({}, {}, {.locks = {"gpu_lock"}, .locksOptional = true}).outcome,
            Outcome::Passed);
}

TEST(DiffReports, MarkdownNamesTheUsersLineAndListsWhatWasAccepted) {
  Map head = mapOf({allocation("x", "n"), allocation("y", "m", 20)});
  head.allowComments = {{"alloc-under-lock", {"a.cu", 20, 1}, "<script>needed"}};
  EXPECT_THAT(diffMarkdown(judge(mapOf({}), head)),
              AllOf(HasSubstr("1 change fails"), HasSubstr("`a.cu:10`: New allocation `x`"),
                    HasSubstr("`4 * n`"), HasSubstr("`run` → `take` → `cudaMalloc`"),
                    HasSubstr("### Accepted"), HasSubstr("needed"), Not(HasSubstr("<script>"))));
}

TEST(DiffReports, MarkdownFitsAComment) {
  Map head = mapOf({});
  for (unsigned i = 0; i < 500; ++i)
    head.events.push_back(allocation(std::string(3000, 'v') + std::to_string(i), "n", i));
  const std::string text = diffMarkdown(judge(mapOf({}), head));
  EXPECT_LE(text.size(), markdown::kCommentLimit);
  EXPECT_THAT(text, AllOf(HasSubstr("500 changes fail"), HasSubstr("more;")));
}

TEST(DiffReports, SarifIsAnchoredInTheRepositoryAndHasTheCodeFlow) {
  Map head = mapOf({allocation("x", "n")});
  head.events[0].userFrame = 1;
  const RepositoryPaths paths(head, "my gpu");
  const std::string text =
      sarifReport(diagnosticsOf(judge(mapOf({}), head), head, paths), paths, true);

  const auto first = [](const llvm::json::Object& object, const char* key) {
    return *object.getArray(key)->front().getAsObject();
  };
  const llvm::json::Object result =
      first(first(*llvm::cantFail(llvm::json::parse(text)).getAsObject(), "runs"), "results");
  const llvm::json::Object place = *first(result, "locations").getObject("physicalLocation");
  EXPECT_EQ(result.getString("ruleId"), "alloc-under-lock");
  EXPECT_EQ(place.getObject("artifactLocation")->getString("uri"), "my%20gpu/a.cu");
  EXPECT_EQ(place.getObject("region")->getInteger("endLine"), 10);
  EXPECT_EQ(first(first(result, "codeFlows"), "threadFlows").getArray("locations")->size(), 3U);
}

TEST(DiffReports, AnnotationsCannotStartAnotherCommand) {
  const Diagnostic diagnostic{"leak", Level::Warning, "50%\n::stop", {{"a,b:c.cu", 2, 3}}};
  EXPECT_EQ(annotationsReport({diagnostic}, RepositoryPaths({}, "")),
            "::warning file=a%2Cb%3Ac.cu,line=2,col=3,title=vramscope%3A leak::50%25%0A::stop\n");
}

TEST(Compare, AChangeStandsAtTheProjectsLineNotADependencys) {
  Event inside = allocation("x", "n");
  inside.userFrame = 1;
  Event outside = inside;
  outside.locks.clear();
  const Verdict verdict = judge(mapOf({outside}), mapOf({inside}));
  ASSERT_THAT(summary(verdict), ElementsAre("FAIL entered-lock x"));
  EXPECT_EQ(verdict.changes.front().site.at.file, "a.cu");
}

TEST(Compare, FormulasThatReadAlikeAreToldApartByTheStepThatChanged) {
  Event before = allocation("x", "n");
  before.size.where = {{"rows", "h"}, {"n", "rows * w"}};
  Event after = before;
  after.size.where.back().expr = "rows * w + 1";
  after.size.shape = "another";
  EXPECT_EQ(judge(mapOf({before}), mapOf({after})).changes.at(0).message,
            "The per-call allocation `x` has a new size formula, starting at `n`.");
}

TEST(Compare, WithoutFormulasOnlyTheSameTextPasses) {
  const auto outcome = [](const char* before, const char* after) {
    Map base = mapOf({allocation("x", "n")});
    base.events.front().count.reset();
    Map head = base;
    base.events.front().countExpr = before;
    head.events.front().countExpr = after;
    return judge(base, head).outcome;
  };
  EXPECT_EQ(outcome("cards", "cards"), Outcome::Passed);
  EXPECT_EQ(outcome("cards", ""), Outcome::Passed);
  EXPECT_EQ(outcome("cards", "cards * 2"), Outcome::Undecided);
  EXPECT_EQ(outcome("", "cards"), Outcome::Undecided);
}

TEST(Compare, OneLineOnManyPathsIsReportedOnce) {
  const Verdict verdict = judge(mapOf({}), mapOf(std::vector(3, allocation("x", "n"))));
  EXPECT_EQ(verdict.changes.size(), 3U);
  EXPECT_THAT(diffMarkdown(verdict),
              AllOf(HasSubstr("1 change fails"), HasSubstr("holds on 2 more call paths")));
}

TEST(Compare, AStaticThatLosesOneOfItsRoutesIsNotGone) {
  Event kept = allocation("table", "n", 10);
  kept.phase = Phase::FirstUse;
  kept.once = "table@lib/alloc.h:6";
  Event lost = kept;
  lost.path.front() = {{"a.cu", 20, 3}, "other"};
  EXPECT_THAT(summary(judge(mapOf({kept, lost}), mapOf({kept}))), IsEmpty());
  EXPECT_THAT(summary(judge(mapOf({kept}), mapOf({}))), ElementsAre("removed table"));
}

TEST(Compare, ANewPhaseIsNotReportedAgainAsANewCount) {
  Event once = allocation("table", "n");
  once.phase = Phase::FirstUse;
  Event always = allocation("table", "n");
  always.count = 3;
  EXPECT_THAT(summary(judge(mapOf({once}), mapOf({always}))),
              ElementsAre("FAIL phase-changed table"));
}

TEST(DiffReports, ASizeComesWithTheStepsThatLeadToIt) {
  Event event = allocation("x", "n");
  event.size.where = {{"n", "round_up(rows, 32)"}};
  EXPECT_THAT(diffMarkdown(judge(mapOf({}), mapOf({event}))),
              HasSubstr("Size: `4 * n`, where `n = round_up(rows, 32)`"));
}

TEST(Compare, AFallbackMayTakeOverButNotJoinIn) {
  const Event staged = allocation("staged", "rows");
  const Event fallback = allocation("fallback", "columns");
  Event idle = fallback;
  idle.count = 0;
  Event other = staged;
  other.api = "cuMemAlloc";
  EXPECT_THAT(summary(judge(mapOf({other, idle}), mapOf({fallback}))),
              ElementsAre("count-changed fallback", "removed staged"));
  EXPECT_THAT(summary(judge(mapOf({staged, idle}), mapOf({staged, fallback}))),
              ElementsAre("FAIL count-changed fallback"));
  other.api = "cudaMallocAsync";
  EXPECT_EQ(judge(mapOf({other, idle}), mapOf({fallback})).outcome, Outcome::Failed);
}

}  // namespace
}  // namespace vramscope::gate
