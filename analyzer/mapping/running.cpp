// The two runs of an entry. The counting run needs only the survey's first call, so it runs beside
// the later ones, on its own copy of all that the two would share.

#include "analyzer/interpreter/entry_runner.h"
#include "analyzer/mapping/entry_runs.h"
#include "support/fault.h"

namespace vramscope {
namespace {

/// Gives the paths that only the counting run made their numbers in the shared table.
void adoptPaths(Paths& into, size_t shared, const Paths& own, Run& count) {
  std::vector<PathId> numbers;
  for (PathId id = 0; id < own.size(); ++id) {
    const Paths::Site& site = own[id];
    numbers.push_back(id < shared ? id : into.extend(numbers[site.parent], site.node, site.holder));
    into[numbers.back()].startsThread |= site.startsThread;
  }
  auto renumber = [&](PathId& path) { path = numbers[path]; };
  count.history.forEachPath(renumber);
  count.ledger.forEachPath(renumber);
}

void adoptNotes(InputCatalog& into, InputCatalog& counted) {
  into.values = std::move(counted.values);
  into.bound = std::move(counted.bound);
  into.boundByName = std::move(counted.boundByName);
  into.types = std::move(counted.types);
  into.aliases.merge(counted.aliases);
  for (auto& [name, holders] : counted.guards) into.guards[name].merge(holders);
}

std::unique_ptr<Run> finishCount(EntryRunner& count) {
  std::unique_ptr<Run> counted = count.finish();
  // A count that met a limit has no numbers to give, and its conditions are too large to ask about.
  if (History& history = counted->history; !history.finished) {
    history.occurrences.clear();
    history.holds.clear();
    history.threads.resize(1);
    for (Unread& one : counted->ledger.unread) one.thread = 0;
    for (Approximated& one : counted->ledger.shortcuts) one.thread = 0;
  }
  return counted;
}

}  // namespace

Interpretation recount(Workspace& workspace, FunctionId entry,
                       const llvm::DenseSet<ir::StringId>& foreign, InputCatalog catalog) {
  Interpretation found{std::move(catalog), std::make_unique<Run>()};
  EntryRunner count(workspace, found.catalog, kCount, scenarioInputs, entry, foreign);
  count.runFirstCall();
  count.runLaterCalls();
  found.counted = finishCount(count);
  return found;
}

Interpretation interpret(Workspace& workspace, FunctionId entry,
                         const llvm::DenseSet<ir::StringId>& foreign, InputCatalog* forCount) {
  Interpretation found;
  EntryRunner survey(workspace, found.catalog, kSurvey, surveyInputs, entry, foreign);
  survey.runFirstCall();
  assumePointers(survey.run(), found.catalog);
  if (forCount != nullptr) *forCount = found.catalog;
  InputCatalog ownCatalog = found.catalog;
  Workspace ownWorkspace = workspace;
  // With its parameters as unknown as they were in the survey, the count would hurry too.
  if (entry != kNoFunction && survey.run().ledger.hasHaste() &&
      !workspace.scenario.hasOwnValues() &&
      workspace.program.text(workspace.program.function(entry).name) != "main")
    ownWorkspace.hurried.insert(workspace.program.function(entry).name);
  const size_t shared = workspace.paths.size();
  EntryRunner count(ownWorkspace, ownCatalog, kCount, scenarioInputs, entry, foreign);

  Worker counting(limits::kStackBytes, [&] {
    count.runFirstCall();
    count.runLaterCalls();
  });
  survey.runLaterCalls();
  counting.join();

  std::unique_ptr<Run> counted = finishCount(count);
  adoptPaths(workspace.paths, shared, ownWorkspace.paths, *counted);
  adoptNotes(found.catalog, ownCatalog);
  found.counted = std::move(counted);
  found.surveyed = survey.finish();
  found.usual = assumePointers(*found.surveyed, found.catalog);  // Later calls have met more.
  return found;
}

}  // namespace vramscope
