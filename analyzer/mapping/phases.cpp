// Whether an event happens at start-up, on first use, or on every call.

#include "analyzer/mapping/callbacks.h"
#include "analyzer/mapping/entry_runs.h"
#include "analyzer/symbolic/growth.h"

namespace vramscope {
namespace {

struct Verdict {
  Phase phase;
  std::string reason;
};

Cond whenAny(const Group& group, llvm::function_ref<bool(const Occurrence&)> wanted) {
  Cond any;
  for (const Occurrence* one : group.survey)
    if (wanted(*one)) any |= one->when;
  return any;
}

bool outlivesCall(const Event& event) {
  return event.keptBy == "global" || event.keptBy == "caller";
}

Verdict phaseInHotEntry(EntryRuns& runs, const Group& group, const Event& event) {
  const History& history = runs.survey.history;
  auto inRound = [&](Round round) {
    return whenAny(group, [&](const Occurrence& one) { return one.round == round; }) &
           history.mainPath;
  };
  const Cond first = inRound(Round::First);
  const Cond again = inRound(Round::Repeat);

  auto wasRepeated = [&](const Occurrence& one) {
    for (TurnId id = one.turn; id != 0; id = history.turns[id].parent)
      if (history.turns[id].index > 0 &&
          llvm::is_contained(history.abridged, history.turns[id].path))
        return false;
    return one.round == Round::First;
  };
  const bool hasty = runs.survey.ledger.hasHaste();
  const Cond compared = hasty ? Cond() : whenAny(group, wasRepeated) & history.mainPath;
  Terms& terms = runs.survey.terms;
  if (!compared.isFalse() && history.finished &&
      !terms.possible(compared & again & withoutWrapping(terms, again)))
    return {Phase::FirstUse,
            "a second call with the same inputs finds what the first left, and does not come here"};
  // A summarised turn cannot tell whether it finds its own element of a cache again.
  const Cond exactly = whenAny(group, [&](const Occurrence& one) {
    return one.round == Round::Repeat && !history.inSummary(one);
  });
  if (event.op == Op::Alloc && outlivesCall(event) && !terms.possible(compared & exactly) &&
      terms.possible(compared & ~again))
    return {Phase::FirstUse, "whether a call comes here depends on what an earlier one left"};
  if (event.count.value_or(0) > 0 && event.steadyCount == 0 &&
      (event.op != Op::Alloc || outlivesCall(event)))
    return {Phase::FirstUse,
            "with the scenario's values, a second call finds what the first left, and does not "
            "come here"};
  if (hasty) return {Phase::PerCall, "the entry takes too long to try what a second call does"};
  if (!first.isFalse())
    return {Phase::PerCall, "a second call with the same inputs comes here again"};
  if (!again.isFalse()) return {Phase::PerCall, "every call after the first comes here"};
  if (event.errorPath) return {Phase::PerCall, "any call that meets the failure comes here"};
  if (event.op == Op::Alloc && !outlivesCall(event) && group.first().round == Round::Other &&
      !event.freedBy.empty())
    return {Phase::PerCall, "a call comes here when the program's globals say so"};
  return {event.op == Op::Free ? Phase::FirstUse : Phase::PerCall,
          "a later call comes here when its inputs or the program's globals have changed"};
}

Verdict phaseInMain(EntryRuns& runs, const Group& group) {
  const Run& run = group.survey.empty() ? runs.count : runs.survey;
  const History& history = run.history;
  const TurnId outermost = history.outermostTurn(group.first());
  if (outermost == 0) return {Phase::Init, "main comes here outside any loop"};
  const Turn& loop = history.turns[outermost];
  const std::string where =
      "the loop at " + runs.site(loop.path).file + ":" + std::to_string(runs.site(loop.path).line);

  // A loop below main that only builds up what the program then keeps is part of starting up.
  if (group.first().action == Action::Alloc && runs.workspace.paths[loop.path].depth > 2) {
    const ObjectId block = group.first().pointer->object;
    const bool freedInLoop = llvm::any_of(history.occurrences, [&](const Occurrence& one) {
      return one.action == Action::Free &&
             history.turns[history.outermostTurn(one)].path == loop.path &&
             llvm::any_of(targetsOf(run, one.pointer, one.when & history.mainPath),
                          [&](const Case& target) { return target.value->object == block; });
    });
    const Block& made = history.blocks[group.first().block];
    const bool freedLater = llvm::any_of(history.occurrences, [&](const Occurrence& one) {
      return one.action == Action::Free &&
             llvm::any_of(targetsOf(run, one.pointer, one.when),
                          [&](const Case& target) { return target.value->object == block; });
    });
    if (!freedInLoop && (freedLater || !made.keptByGlobal.isFalse()) && group.first().once == 0 &&
        llvm::any_of(group.survey, [&](const Occurrence* one) {
          return history.turns[history.outermostTurn(*one)].index > 0;
        }))
      return {Phase::Init, "it outlives " + where + ", which runs once"};
  }
  if (group.survey.empty()) return {Phase::PerCall, "turns of " + where + " come here"};
  auto inFirst = [&](const Occurrence& one) {
    return history.turns[history.outermostTurn(one)].index == 0;
  };
  // Pair by pair: the union of many turns' conditions can be huge, and the first pair mostly
  // decides.
  bool comes = false;
  const bool comesAgain = llvm::any_of(group.survey, [&](const Occurrence* one) {
    if (!inFirst(*one) || one->when.excludes(history.mainPath)) return false;
    comes = true;
    return llvm::any_of(group.survey, [&](const Occurrence* later) {
      return !inFirst(*later) &&
             runs.survey.terms.possible(one->when & later->when & history.mainPath);
    });
  });
  const bool repeats = llvm::any_of(
      history.turns, [&](const Turn& turn) { return turn.path == loop.path && turn.index > 0; });
  if (repeats && comes && !comesAgain)
    return {Phase::FirstUse, "only the first turn of " + where + " comes here"};
  return {Phase::PerCall, "every turn of " + where + " comes here"};
}

Verdict phaseOf(EntryRuns& runs, const Group& group, const Event& event) {
  if (runs.kind == EntryKind::StaticInit)
    return {Phase::Init, "it is part of static initialisation"};
  if (runs.kind != EntryKind::Hot && group.first().once == 0 &&
      isCalledBack(runs.workspace, group.first().path))
    return {Phase::PerCall, "code out of sight may call back at any time"};
  if (runs.kind == EntryKind::Setup) return {Phase::Init, runs.name + " is a set-up entry"};
  Verdict verdict = runs.kind == EntryKind::Main ? phaseInMain(runs, group)
                    : group.survey.empty() ? Verdict{Phase::PerCall, "the scenario leads here"}
                                           : phaseInHotEntry(runs, group, event);
  if (group.first().once == 0 || verdict.phase == Phase::Init) return verdict;
  // A once_flag on the stack guards nothing beyond its call.
  if (verdict.phase == Phase::PerCall && !event.errorPath && group.survey.size() > 1 &&
      runs.kind != EntryKind::Main && llvm::any_of(group.survey, [&](const Occurrence* one) {
        return one->round == Round::Repeat &&
               !one->when.excludes(group.first().when & runs.survey.history.mainPath);
      }))
    return verdict;
  return {Phase::FirstUse,
          "it runs once, when " + runs.program.text(group.first().once) + " is initialised"};
}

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

/// Two routes with the same size to one cache may share an element, so neither is known to miss it.
/// If one of them is first-use, so is the other, unless it was seen to allocate again.
void shareCaches(const EntryRuns& runs, Map& map) {
  auto cached = [&](const Event& event) {
    return event.op == Op::Alloc && event.keptBy == "global" && event.once.empty();
  };
  std::map<std::pair<Location, std::string>, Location> filled;
  for (const Group& group : runs.groups)
    if (const Event& event = map.events[group.event];
        cached(event) && event.phase == Phase::FirstUse)
      filled.try_emplace({event.path.back().at, event.size.shape}, event.userLine().at);
  for (const Group& group : runs.groups) {
    Event& event = map.events[group.event];
    const auto other = filled.find({event.path.back().at, event.size.shape});
    if (!cached(event) || event.phase != Phase::PerCall || event.steadyCount.value_or(0) > 0 ||
        other == filled.end())
      continue;
    event.phase = Phase::FirstUse;
    event.phaseReason = "it fills the same cache as " + other->second.file + ":" +
                        std::to_string(other->second.line) + ", with the same size";
  }
}

/// An entry sets things up if it hands back what it allocates on every call; or, without taking a
/// lock or freeing anything, only stores it in globals.
bool looksLikeSetup(const EntryRuns& runs, const Map& map) {
  bool stores = false;
  bool works = false;
  for (const Group& group : runs.groups) {
    const Event& event = map.events[group.event];
    if (event.errorPath) continue;
    const bool renewed = event.op == Op::Alloc && event.phase == Phase::PerCall;
    const bool replaced = llvm::any_of(runs.groups, [&](const Group& other) {
      return !map.events[other.event].errorPath &&
             llvm::is_contained(event.freedBy, map.events[other.event].id);
    });
    if (renewed && event.keptBy == "caller" && !replaced) return true;
    stores |= renewed && event.keptBy == "global";
    works |= event.op == Op::Free || event.op == Op::Launch || !event.locks.empty() ||
             (renewed && event.keptBy.empty());
  }
  return stores && !works;
}

}  // namespace

void assignPhases(EntryRuns& runs, bool declaredKind, Map& map) {
  auto assign = [&] {
    for (const Group& group : runs.groups) {
      Event& event = map.events[group.event];
      Verdict verdict = phaseOf(runs, group, event);
      event.phase = verdict.phase;
      event.phaseReason = std::move(verdict.reason);
      if (const ir::StringId guard = group.first().once; guard != 0)
        event.once = guardOf(runs, group.first().path, guard);
    }
  };
  assign();
  if (runs.kind == EntryKind::Hot) shareCaches(runs, map);
  if (runs.kind == EntryKind::Hot && !declaredKind && looksLikeSetup(runs, map)) {
    runs.kind = EntryKind::Setup;
    assign();
  }
  for (const Group& group : runs.groups) {
    Event& event = map.events[group.event];
    event.hoistable &= event.phase == Phase::PerCall && !event.errorPath && !event.freedBy.empty();
    if (event.phase != Phase::PerCall && runs.kind != EntryKind::Hot) {
      event.steadyCount = 0;
      event.steadyTotal = {0, 0};
      if (group.first().size != nullptr) event.steadyTotalBytes = 0;
    }
  }
}

}  // namespace vramscope
