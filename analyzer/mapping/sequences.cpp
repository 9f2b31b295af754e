#include "analyzer/mapping/sequences.h"

#include <llvm/ADT/EquivalenceClasses.h>

#include "analyzer/interpreter/entry_runner.h"
#include "analyzer/mapping/entry_choice.h"
#include "support/error.h"

namespace vramscope {
namespace {

class Libraries {
 public:
  Libraries(const Workspace& workspace, llvm::ArrayRef<SurveyedEntry> entries, bool takesAll)
      : workspace_(workspace), program_(workspace.program) {
    for (const SurveyedEntry& entry : entries)
      if (entry.kind == EntryKind::Hot || entry.kind == EntryKind::Setup) {
        entries_[entry.function] = &entry;
        groups_.insert(entry.function);
      } else if (entry.kind == EntryKind::StaticInit) {
        statics_ = entry.events;
      }
    std::map<Carrier, std::vector<const SurveyedEntry*>> changers;
    for (const auto& [id, entry] : entries_)
      for (const Carrier carrier : entry->changed)
        if (entry->kind == EntryKind::Hot || !carrier.isObject) changers[carrier].push_back(entry);
    for (const auto& [carrier, by] : changers) join(carrier, by, takesAll);
  }

  /// Those with several members, of which one is a hot entry. Each is in the order of the source.
  std::vector<std::vector<FunctionId>> groups() const {
    llvm::MapVector<FunctionId, std::vector<FunctionId>> members;
    for (const FunctionId id : llvm::concat<const FunctionId>(
             llvm::to_vector(llvm::make_first_range(entries_)), others_.getArrayRef()))
      members[groups_.getLeaderValue(id)].push_back(id);
    std::vector<std::vector<FunctionId>> all;
    for (auto& [leader, group] : members)
      if (group.size() > 1 && llvm::any_of(group, [&](FunctionId id) { return isHot(id); }))
        all.push_back(std::move(group));
    return all;
  }

  const SurveyedEntry* entryOf(FunctionId id) const { return entries_.lookup(id); }
  bool isHot(FunctionId id) const {
    return entryOf(id) != nullptr && entryOf(id)->kind == EntryKind::Hot;
  }

  /// The peaks of any sequence of calls of a group. They have no bound if it cannot be counted.
  EntryPeaks count(const std::vector<FunctionId>& group, Process& process, Map& map,
                   uint64_t& steps) const {
    Scenario scenario = workspace_.scenario.blank();
    Workspace own = workspace_.with(scenario, workspace_.arguments);
    Interpretation found{InputCatalog(), std::make_unique<Run>()};
    found.counted = countSequences(own, found.catalog, libraryOf(group, scenario));
    steps += found.counted->history.steps;
    if (!found.counted->history.finished) return {};
    EntryRuns runs(own, group.front(), std::move(found));
    runs.called = group;
    StaticEvents events = statics_;
    for (const FunctionId id : group) {
      const SurveyedEntry* entry = entryOf(id);
      if (entry == nullptr) continue;
      events.insert(entry->events.begin(), entry->events.end());
      runs.catalog.aliases.insert(entry->catalog.aliases.begin(), entry->catalog.aliases.end());
      if (!entry->callerLocks.empty()) runs.callerLocks = entry->callerLocks;
    }
    // A lock of the caller's keeps other workers out only if it is held around every entry.
    for (LockState& lock : runs.callerLocks)
      if (llvm::any_of(group, [&](FunctionId id) {
            return isHot(id) && llvm::none_of(entryOf(id)->callerLocks, [&](const LockState& one) {
                     return one.name == lock.name && one.held == Held::Always;
                   });
          }))
        lock.held = Held::Sometimes;
    // The replay notes in events what only their own entries' counts are to say.
    Map scratch{.guardedLocks = map.guardedLocks, .events = map.events};
    findEvents(runs, std::move(events), scratch);
    EntryPeaks peaks = replay(runs, process, scratch);
    for (const auto& [name, input] : runs.inputs)
      if (std::ranges::count(map.inputs, name, &Input::name) == 0) map.inputs.push_back(input);
    return peaks;
  }

 private:
  /// The entries that change a carrier belong with all that use it.
  void join(Carrier carrier, llvm::ArrayRef<const SurveyedEntry*> changers, bool takesAll) {
    const Carriers& carriers = *workspace_.carriers;
    const FunctionId first = changers.front()->function;
    for (const SurveyedEntry* entry : changers) groups_.unionSets(first, entry->function);
    for (const FunctionId id : carriers.usersOf(carrier))
      if (isHot(id) || (entryOf(id) != nullptr && !carrier.isObject)) groups_.unionSets(first, id);
    // What no hot entry changes is an input of theirs, whoever sets it.
    if (!takesAll || llvm::none_of(changers, [&](const auto* one) { return isHot(one->function); }))
      return;
    for (const FunctionId id : carriers.writersOf(carrier)) {
      const llvm::StringRef member = program_.text(program_.function(id).member);
      if (entryOf(id) != nullptr || !carriers.isOffered(id) ||
          (program_.facts(id).effects & kEvents) != 0 || member == "new" || member == "delete")
        continue;
      others_.insert(id);
      groups_.unionSets(first, id);
    }
  }

  Library libraryOf(const std::vector<FunctionId>& group, const Scenario& scenario) const {
    Library library{.foreign = foreignGlobals(program_, group)};
    std::map<ir::StringId, int> setUps;
    for (const FunctionId id : group) {
      const SurveyedEntry* entry = entryOf(id);
      const bool setsUp = entry != nullptr && entry->kind == EntryKind::Setup;
      library.members.push_back({id, setsUp, entry != nullptr ? &entry->catalog : nullptr});
      for (const Carrier carrier : setsUp ? entry->changed : std::set<Carrier>())
        if (!carrier.isObject) ++setUps[carrier.name];
    }
    for (const auto& [link, writers] : setUps) {
      const ir::Global* global = program_.findGlobal(link);
      if (global == nullptr || global->isLocal) continue;
      const auto isNamed = [&](ir::StringId name) { return scenario.mayName(program_.text(name)); };
      if (writers > 1 || isNamed(global->name) ||
          llvm::any_of(program_.type(global->type).leaves,
                       [&](const ir::Leaf& leaf) { return isNamed(leaf.name); }))
        library.unsettled.push_back(link);
    }
    return library;
  }

  const Workspace& workspace_;
  const Program& program_;
  llvm::MapVector<FunctionId, const SurveyedEntry*> entries_;
  llvm::SetVector<FunctionId> others_;  ///< Members that are no entries.
  llvm::EquivalenceClasses<FunctionId> groups_;
  StaticEvents statics_;
};

}  // namespace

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

uint64_t countLibraries(const Workspace& workspace, llvm::ArrayRef<SurveyedEntry> entries,
                        bool takesAll, Totals& totals, Map& map) {
  if (workspace.carriers == nullptr) return 0;
  const Libraries libraries(workspace, entries, takesAll);
  const Program& program = workspace.program;
  uint64_t steps = 0;
  for (const std::vector<FunctionId>& group : libraries.groups()) {
    const bool takesDevice = mayAcquire(program, group, false);
    const bool takesPinned = mayAcquire(program, group, true);
    if (!takesDevice && !takesPinned) continue;
    std::vector<size_t> members;
    for (const FunctionId id : group)
      if (const SurveyedEntry* entry = libraries.entryOf(id)) members.push_back(entry->total);
    const bool wasBounded = !totals.hasGaps(members) && !totals.lacksInputs(members);
    EntryPeaks peaks;
    try {
      if (group.size() <= workspace.limits.libraryEntries && wasBounded)
        peaks = libraries.count(group, totals.process(), map, steps);
    } catch (const BudgetExceeded&) {
      peaks = {};
    }
    const ir::Function& first =
        program.function(*llvm::find_if(group, [&](FunctionId id) { return libraries.isHot(id); }));
    if (wasBounded && (peaks.unread || peaks.grows))
      map.coverage.approximations.push_back(
          {Shortcut::Unsettled, Bias::Under, program.location(first.at),
           std::to_string(group.size()) + " functions share state with each other, and their calls "
                                          "were not shown to stop taking more memory",
           program.text(first.name)});
    totals.replace(members, std::move(peaks), takesDevice, takesPinned);
  }
  return steps;
}

}  // namespace vramscope
