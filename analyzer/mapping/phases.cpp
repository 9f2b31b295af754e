// Whether an event happens at start-up, on first use, or on every call.

#include "analyzer/mapping/callbacks.h"
#include "analyzer/mapping/entry_runs.h"

namespace vramscope {
namespace {

/// Whether all that an event releases was made by first uses.
bool releasesFirstUses(const EntryRuns& runs, const Map& map, const Event& release) {
  bool any = false;
  for (const Group& group : runs.groups) {
    const Event& made = map.events[group.event];
    if (!llvm::is_contained(made.freedBy, release.id)) continue;
    if (made.phase != Phase::FirstUse) return false;
    any = true;
  }
  return any;
}

/// What the fixpoint of the survey's calls says.
PhaseVerdict phaseInHotEntry(const EntryRuns& runs, const Event& event,
                             const Recurring* recurring) {
  const Run& survey = runs.survey;
  if (recurring != nullptr && recurring->recurs == Recurs::No)
    return {Phase::FirstUse,
            "later calls with the same inputs find what the first ones left, and "
            "do not come here"};
  if (recurring != nullptr)
    return {Phase::PerCall, recurring->recurs == Recurs::Yes
                                ? "calls with the same inputs come here again and again"
                                : "nothing was found that keeps later calls from coming here"};
  if (event.errorPath) return {Phase::PerCall, "any call that meets the failure comes here"};
  if (survey.history.isCutShort || !survey.history.finished)
    return {Phase::PerCall, "the entry takes too long to try what later calls do"};
  return {Phase::PerCall, "a later call may come here, with other inputs or other globals"};
}

class Phases {
 public:
  Phases(EntryRuns& runs, Map& map) : runs_(runs), map_(map), main_(runs) {
    for (const Recurring& one : runs.survey.recurring) recurring_[{one.path, one.action}] = &one;
  }

  void assign() {
    for (const Group& group : runs_.groups) {
      Event& event = map_.events[group.event];
      PhaseVerdict verdict = verdictOn(group, event);
      event.phase = verdict.phase;
      event.phaseReason = std::move(verdict.reason);
    }
    // What the same inputs never lead to is as frequent as what it undoes.
    for (const Group& group : runs_.groups) {
      Event& event = map_.events[group.event];
      if (runs_.kind != EntryKind::Hot || !releases(group.first().action) || event.errorPath ||
          event.phase != Phase::PerCall || goesOn(group) || !releasesFirstUses(runs_, map_, event))
        continue;
      event.phase = Phase::FirstUse;
      event.phaseReason = "it empties what a first use has filled";
    }
  }

  const Recurring* recurringOf(const Group& group) const {
    const auto found = recurring_.find({group.first().path, group.first().action});
    return found != recurring_.end() ? found->second : nullptr;
  }

 private:
  /// Whether some inputs surely lead the steady state there.
  bool goesOn(const Group& group) const {
    const Recurring* recurring = recurringOf(group);
    return recurring != nullptr && recurring->recurs == Recurs::Yes;
  }

  PhaseVerdict verdictOn(const Group& group, const Event& event) {
    const ir::StringId guard = group.first().once;
    if (runs_.kind == EntryKind::StaticInit)
      return {Phase::Init, "it is part of static initialisation"};
    if (runs_.kind != EntryKind::Hot && guard == 0 &&
        isCalledBack(runs_.workspace, group.first().path))
      return {Phase::PerCall, "code out of sight may call back at any time"};
    if (runs_.kind == EntryKind::Setup) return {Phase::Init, runs_.name + " is a set-up entry"};
    PhaseVerdict verdict = runs_.kind == EntryKind::Main
                               ? main_.of(group)
                               : phaseInHotEntry(runs_, event, recurringOf(group));
    // A once_flag on the stack guards nothing beyond its call.
    if (guard == 0 || verdict.phase == Phase::Init ||
        (verdict.phase == Phase::PerCall && goesOn(group)))
      return verdict;
    return {Phase::FirstUse, "it runs once, when " + runs_.program.text(guard) + " is initialised"};
  }

  EntryRuns& runs_;
  Map& map_;
  MainPhases main_;
  std::map<std::pair<PathId, Action>, const Recurring*> recurring_;
};

/// A guard's name, and the innermost function on the path that has a guard of that name.
std::string guardOf(const EntryRuns& runs, PathId path, ir::StringId name) {
  const Program& program = runs.program;
  const auto known = runs.catalog.guards.find(name);
  for (; path != 0 && known != runs.catalog.guards.end();
       path = runs.workspace.paths[path].parent) {
    const FunctionId holder = runs.workspace.paths[path].holder;
    if (!known->second.contains(holder)) continue;
    const Location at = program.location(program.function(holder).at);
    return program.text(name) + "@" + at.file + ":" + std::to_string(at.line);
  }
  return program.text(name);
}

/// Whether the globals still keep a block of the first call after later ones have added theirs.
bool accumulates(const Run& survey, const Group& group) {
  return llvm::any_of(group.survey, [&](const Occurrence* one) {
    return one->round == Round::First && one->block != kNoBlock &&
           survey.terms.possible(one->when & survey.history.blocks[one->block].keptAgain &
                                 survey.history.mainPath);
  });
}

/// An entry sets things up if it hands back what it allocates on every call; or, without taking a
/// lock or freeing anything, only stores it in globals, where a second call would overwrite it.
bool looksLikeSetup(const EntryRuns& runs, const Phases& phases, const Map& map) {
  bool stores = false;
  bool works = false;
  for (const Group& group : runs.groups) {
    const Event& event = map.events[group.event];
    if (event.errorPath) continue;
    const Recurring* recurring = phases.recurringOf(group);
    const bool renewed =
        event.op == Op::Alloc && event.phase == Phase::PerCall &&
        (recurring == nullptr || recurring->recurs == Recurs::Yes || event.keptBy.empty());
    const bool replaced = llvm::any_of(runs.groups, [&](const Group& other) {
      return !map.events[other.event].errorPath &&
             llvm::is_contained(event.freedBy, map.events[other.event].id);
    });
    if (renewed && event.keptBy == "caller" && !replaced) return true;
    stores |= renewed && event.keptBy == "global";
    works |= renewed && event.keptBy == "global" && accumulates(runs.survey, group);
    works |= event.op == Op::Free || event.op == Op::Launch || !event.locks.empty() ||
             (renewed && event.keptBy.empty());
  }
  return stores && !works;
}

}  // namespace

void assignPhases(EntryRuns& runs, bool declaredKind, Map& map) {
  Phases phases(runs, map);
  phases.assign();
  if (runs.kind == EntryKind::Hot && !declaredKind && looksLikeSetup(runs, phases, map)) {
    runs.kind = EntryKind::Setup;
    phases.assign();
  }
  Formulas formulas(map.formulas);
  for (const Group& group : runs.groups) {
    Event& event = map.events[group.event];
    if (const ir::StringId guard = group.first().once; guard != 0)
      event.once = guardOf(runs, group.first().path, guard);
    event.hoistable &= event.phase == Phase::PerCall && !event.errorPath && !event.freedBy.empty();
    if (event.phase == Phase::FirstUse && acquires(group.first().action))
      describeFirstUse(runs, group, phases.recurringOf(group), event, formulas);
    // The count gives each call inputs of its own, where the scenario leaves them open.
    if (event.phase != Phase::PerCall && (runs.kind != EntryKind::Hot || !event.steadyCount)) {
      event.steadyCount = 0;
      event.steadyTotal = {0, 0};
      if (group.first().size != nullptr) event.steadyTotalBytes = 0;
    }
  }
}

}  // namespace vramscope
