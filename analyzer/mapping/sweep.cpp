#include "analyzer/mapping/sweep.h"

#include "analyzer/limits.h"
#include "analyzer/mapping/evidence.h"
#include "analyzer/mapping/running.h"
#include "analyzer/mapping/surveys.h"
#include "analyzer/mapping/totals.h"
#include "support/error.h"
#include "support/fault.h"

namespace vramscope {
namespace {

/// Returns the entry's number in `totals`.
size_t recountEntry(const SurveyedEntry& entry, Workspace workspace, Totals& totals, Map& map,
                    Trial& trial) {
  try {
    EntryRuns runs(workspace, entry.function,
                   recount(workspace, entry.function, entry.foreign, entry.catalog));
    runs.kind = entry.kind;
    runs.callerLocks = entry.callerLocks;
    findEvents(runs, entry.events, map);
    noteTrial(runs, map, trial);
    return totals.add(entry.kind, replay(runs, totals.process(), map));
  } catch (const BudgetExceeded&) {
    return totals.add(entry.kind, {});
  } catch (const UserError& error) {
    trial.refusal = error.what();
    return totals.add(entry.kind, {});
  }
}

}  // namespace

void noteTrial(const EntryRuns& runs, const Map& map, Trial& trial) {
  const Run& count = runs.count;
  const History& history = count.history;
  trial.steps += history.steps + runs.workspace.paths.size();
  if (history.overflow != 0) trial.wraps = runs.site(history.overflow);
  if (history.alwaysFails && trial.refusal.empty())
    trial.refusal =
        history.warnings.empty() ? "the program ends with an error" : history.warnings.front();
  for (const Occurrence& one : history.occurrences) {
    if (!acquires(one.action) || !count.terms.possible(one.when)) continue;
    uint64_t& largest = trial.sizes[map.events[runs.eventOf.lookup(&one)].id];
    largest = std::max(largest, spanOf(count, one.size, one.when).low);
    if (const Narrowing& narrowing = history.narrowings[one.size->narrowing];
        narrowing.exact && count.terms.possible(narrowing.when & one.when))
      trial.wraps = runs.site(narrowing.path);
  }
}

Sweep::Sweep(const ir::Units& units, const AnalysisOptions& options)
    : units_(units),
      surveys_(std::make_unique<Surveys>()),
      map_(analyzeAndKeep(units, options, *surveys_)) {
  surveys_->first.peak = map_.peak;
}

Sweep::~Sweep() = default;

const Trial& Sweep::first() const { return surveys_->first; }

uint64_t Sweep::steps() const { return surveys_->steps; }

Trial Sweep::count(const AnalysisOptions& options) {
  const std::vector<Setting> settings = withNumbers(options.settings, units_);
  Scenario scenario(settings);
  Totals totals(cards::hardwareOf(settings), options.sharedLocks);
  totals.process().hardware.isAmd = map_.isForAmd;
  Trial trial;
  Worker(kStackBytes, [&] {
    for (SurveyedProgram& program : surveys_->surveyed) {
      const Workspace workspace =
          program.workspace.with(scenario, options.arguments ? &*options.arguments : nullptr);
      for (SurveyedEntry& entry : program.entries)
        entry.total = recountEntry(entry, workspace, totals, map_, trial);
      Map notes{.guardedLocks = map_.guardedLocks, .events = map_.events};
      if (trial.refusal.empty())
        trial.steps += countLibraries(workspace, program.entries, program.takesAll, totals, notes);
      if (!surveys_->complete) totals.add(EntryKind::Hot, {});
      totals.endProgram(workspace.program);
    }
  }).join();
  trial.peak = totals.finish(surveys_->allRead, surveys_->parsed);
  return trial;
}

}  // namespace vramscope
