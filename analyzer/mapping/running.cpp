// The two runs of an entry. The counting run needs only the survey's first call, so it runs beside
// the later ones, on its own copy of all that the two would share.

#include <llvm/Support/thread.h>

#include "analyzer/mapping/entry_runs.h"

namespace vramscope {
namespace {

/// Gives the paths that only the counting run made their numbers in the shared table.
void adoptPaths(EntryRuns& runs, size_t shared) {
  const Paths& own = runs.countWorkspace.paths;
  std::vector<PathId> numbers;
  for (PathId id = 0; id < own.size(); ++id) {
    const Paths::Site& site = own[id];
    numbers.push_back(
        id < shared ? id
                    : runs.workspace.paths.extend(numbers[site.parent], site.node, site.holder));
    runs.workspace.paths[numbers.back()].startsThread |= site.startsThread;
  }
  runs.count.history().forEachPath([&](PathId& path) { path = numbers[path]; });
}

void adoptNotes(Notebook& into, Notebook& counted) {
  into.values = std::move(counted.values);
  into.bound = std::move(counted.bound);
  into.boundByName = std::move(counted.boundByName);
  into.types = std::move(counted.types);
  into.aliases.merge(counted.aliases);
  for (auto& [name, holders] : counted.guards) into.guards[name].merge(holders);
}

}  // namespace

void runEntry(EntryRuns& runs, const llvm::DenseSet<ir::StringId>& foreign) {
  runs.survey.runFirstCall(runs.entry, foreign);
  assumePointers(runs);
  runs.countNotebook = runs.notebook;
  runs.countWorkspace.paths = runs.workspace.paths;
  runs.countWorkspace.crunchers = runs.workspace.crunchers;
  runs.countWorkspace.watchedCrunchers = runs.workspace.watchedCrunchers;
  const size_t shared = runs.workspace.paths.size();

  std::array<std::exception_ptr, 2> failures;
  auto guarded = [](std::exception_ptr& failure, llvm::function_ref<void()> action) {
    try {
      action();
    } catch (...) {
      failure = std::current_exception();
    }
  };
  llvm::thread counting(std::optional<unsigned>(kInterpreterStackBytes), [&] {
    guarded(failures[0], [&] {
      runs.count.runFirstCall(runs.entry, foreign);
      runs.count.runLaterCalls(runs.entry);
    });
  });
  guarded(failures[1], [&] { runs.survey.runLaterCalls(runs.entry); });
  counting.join();
  for (const std::exception_ptr& failure : failures)
    if (failure) std::rethrow_exception(failure);

  // A count that met a limit has no numbers to give, and its conditions are too large to ask about.
  if (History& counted = runs.count.history(); !counted.finished) {
    counted.occurrences.clear();
    counted.holds.clear();
    counted.threads.resize(1);
  }
  for (Machine* machine : {&runs.survey, &runs.count}) machine->terms().logic().useReserve();
  adoptPaths(runs, shared);
  adoptNotes(runs.notebook, runs.countNotebook);
  assumePointers(runs);  // The later calls have met more of them.
}

}  // namespace vramscope
