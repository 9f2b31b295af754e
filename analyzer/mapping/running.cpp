#include "analyzer/mapping/running.h"

#include <llvm/Support/xxhash.h>

#include "analyzer/interpreter/entry_runner.h"

namespace vramscope {
namespace {

/// Gives the paths of a run their numbers in the shared table.
void adoptPaths(Paths& into, const Paths& own, Run& run) {
  std::vector<PathId> numbers = {0};
  for (PathId id = 1; id < own.size(); ++id) {
    const Paths::Site& site = own[id];
    numbers.push_back(into.extend(numbers[site.parent], site.node, site.holder));
    into[numbers.back()].startsThread |= site.startsThread;
  }
  run.renumberPaths([&](PathId& path) { path = numbers[path]; });
}

void adoptNotes(InputCatalog& into, InputCatalog& counted) {
  into.values = std::move(counted.values);
  into.bound = std::move(counted.bound);
  into.boundByName = std::move(counted.boundByName);
  into.types = std::move(counted.types);
  into.aliases.merge(counted.aliases);
  for (auto& [name, holders] : counted.guards) into.guards[name].merge(holders);
}

/// The calls in which the survey changed what outlives an entry; and, unless an initialiser guards
/// them, those that made memory which is kept, or did what the second call did not.
Focus focusOf(const Run& survey, const Workspace& workspace) {
  const Paths& paths = workspace.paths;
  const History& history = survey.history;
  Focus focus;
  focus.loops = survey.writes.changingLoops;
  const auto add = [&](PathId path) {
    while (path != 0 && focus.calls.insert(path).second) path = paths[path].parent;
  };
  llvm::for_each(survey.writes.changing, add);
  for (const Block& block : history.blocks)
    if (const Occurrence& made = history.occurrences[block.occurrence];
        block.isKept() && made.once == 0)
      add(made.path);
  for (const Recurring& one : survey.recurring)
    if ((one.recurs == Recurs::No || one.recurs == Recurs::NotYet) && !one.isGuarded) add(one.path);
  if (survey.writes.counting.empty()) return focus;
  std::map<uint64_t, ir::StringId> links;
  for (const ir::Global& global : workspace.program.code().globals)
    links[llvm::xxh3_64bits(workspace.program.text(global.link))] = global.link;
  for (const auto& [writer, key] :
       std::set(survey.writes.counting.begin(), survey.writes.counting.end()))
    for (PathId path = writer; path != 0 && links.contains(key); path = paths[path].parent)
      focus.counters[path].insert(links.at(key));
  return focus;
}

}  // namespace

Interpretation recount(Workspace& workspace, FunctionId entry,
                       const llvm::DenseSet<ir::StringId>& foreign, InputCatalog catalog) {
  Interpretation found{std::move(catalog), std::make_unique<Run>()};
  found.counted = countEntry(workspace, found.catalog, entry, foreign);
  return found;
}

Running::Running(const Workspace& shared, FunctionId entry, const std::string& name,
                 llvm::DenseSet<ir::StringId> foreign)
    : entry_(entry),
      foreign_(std::move(foreign)),
      scenario_(shared.scenario.blank()),
      forSurvey_(shared.forRun(scenario_)),
      forCount_(shared.forRun(scenario_)),
      worker_(kStackBytes, [this, name] {
        const Activity activity("analysing the entry " + name);
        run();
      }) {}

void Running::run() {
  const Program& program = forSurvey_.program;
  const ir::StringId name = entry_ != kNoFunction ? program.function(entry_).name : 0;
  const bool isMain = program.text(name) == "main";
  std::optional<Worker> counting;
  const auto startCount = [&] {
    counting.emplace(kStackBytes,
                     [&] { counted_ = countEntry(forCount_, noted_, entry_, foreign_); });
  };
  // The count needs the survey's first call for the names of inputs and for the caller's pointers.
  // A command line that stands alone leaves neither open.
  if (isMain && forCount_.arguments != nullptr && !scenario_.hasOwnValues()) startCount();

  EntryRunner survey(forSurvey_, catalog_, kSurvey, surveyInputs, entry_, foreign_);
  survey.runFirstCall();
  assumePointers(survey.run(), catalog_);
  scenario_.settleBareNames(catalog_);
  told_ = catalog_;
  if (!counting) {
    noted_ = catalog_;
    forCount_.dataFunctions = forSurvey_.dataFunctions;
    // With its parameters as unknown as they were in the survey, the count would run low too.
    if (name != 0 && !isMain && survey.run().history.isCutShort && !scenario_.hasOwnValues())
      forCount_.costly.insert(name);
    startCount();
  }
  const bool isDecided = survey.runLaterCalls();
  surveyed_ = survey.finish();
  if (!isDecided) settlePhases();
  counting->join();
}

/// What the run on small inputs finds at its fixpoint outranks the survey's second call, unless
/// that call had already changed nothing.
void Running::settlePhases() {
  InputCatalog catalog;
  const Focus focus = focusOf(*surveyed_, forSurvey_);
  const llvm::SaveAndRestore<const Focus*> focused(forSurvey_.focus, &focus);
  EntryRunner steady(forSurvey_, catalog, kSteady, surveyInputs, entry_, foreign_);
  steady.runFirstCall();
  steady.runLaterCalls();
  std::vector<Recurring>& recurring = surveyed_->recurring;
  std::map<std::pair<PathId, Action>, size_t> known;
  for (const auto [index, one] : llvm::enumerate(recurring)) known[{one.path, one.action}] = index;
  for (const Recurring& found : steady.run().recurring) {
    const auto old = known.find({found.path, found.action});
    if (old == known.end()) {
      recurring.push_back(found);
    } else if (Recurring& seen = recurring[old->second];
               !surveyed_->hasSettled ||
               (seen.recurs != Recurs::Yes && found.recurs != Recurs::Perhaps)) {
      seen = found;
    }
  }
}

bool Running::isStale(const Workspace& shared) const {
  const ir::StringId name = entry_ != kNoFunction ? shared.program.function(entry_).name : 0;
  return shared.handedOut != forSurvey_.handedOut ||
         shared.costly.contains(name) != forSurvey_.costly.contains(name);
}

Interpretation Running::finish(Workspace& shared) {
  worker_.join();
  adoptPaths(shared.paths, forSurvey_.paths, *surveyed_);
  adoptPaths(shared.paths, forCount_.paths, *counted_);
  adoptNotes(catalog_, noted_);
  shared.scenario.merge(scenario_);
  shared.dataFunctions.insert_range(forSurvey_.dataFunctions);
  const Cond usual = assumePointers(*surveyed_, catalog_);  // Later calls have met more.
  return {std::move(catalog_), std::move(surveyed_), std::move(counted_), usual};
}

}  // namespace vramscope
