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

/// Gives each allocation its event. One that the survey did not reach gets a new one.
void findEvents(EntryRuns& runs, StaticEvents events, Map& map) {
  const Run& count = runs.count;
  for (const Occurrence& one : count.history.occurrences) {
    if (!acquires(one.action) || !count.terms.possible(one.when)) continue;
    const auto [known, isNew] =
        events.try_emplace({one.path, one.name(), one.action}, map.events.size());
    if (isNew) {
      Event event{.api = one.name().str(),
                  .space = one.api->space,
                  .variable = one.variable,
                  .path = {{runs.site(one.path)}}};
      event.id = event.path[0].at.file + ":" + std::to_string(event.path[0].at.line);
      known->second =
          llvm::find_if(map.events, [&](const Event& other) { return other.id == event.id; }) -
          map.events.begin();
      if (known->second == map.events.size()) map.events.push_back(std::move(event));
    }
    runs.eventOf[&one] = known->second;
  }
}

void countEntry(const SurveyedEntry& entry, Workspace workspace, Totals& totals, Map& map,
                Trial& trial) {
  try {
    EntryRuns runs(workspace, entry.function,
                   recount(workspace, entry.function, entry.foreign, entry.catalog));
    runs.kind = entry.kind;
    findEvents(runs, entry.events, map);
    noteTrial(runs, map, trial);
    totals.add(entry.kind, replay(runs, totals.process(), map));
  } catch (const BudgetExceeded&) {
    totals.add(entry.kind, {});
  } catch (const UserError& error) {
    trial.refusal = error.what();
  }
}

}  // namespace

void noteTrial(const EntryRuns& runs, const Map& map, Trial& trial) {
  const Run& count = runs.count;
  const History& history = count.history;
  trial.steps += history.steps + runs.workspace.paths.size();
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
  Totals totals(cards::hardwareOf(settings));
  Trial trial;
  Worker(limits::kStackBytes, [&] {
    for (const Program& program : surveys_->programs) {
      for (const SurveyedEntry& entry : surveys_->entries) {
        if (&entry.workspace.program != &program) continue;
        countEntry(
            entry,
            entry.workspace.with(scenario, options.arguments ? &*options.arguments : nullptr),
            totals, map_, trial);
      }
      if (!surveys_->complete) totals.add(EntryKind::Hot, {});
      totals.endProgram(program);
    }
  }).join();
  trial.peak = totals.finish(surveys_->allRead);
  return trial;
}

}  // namespace vramscope
