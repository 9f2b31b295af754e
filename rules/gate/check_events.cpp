// What came, went or changed among the allocations, and among syncs and copies if the policy asks.

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <set>
#include <span>

#include "analyzer/json/names.h"
#include "rules/first_uses.h"
#include "rules/gate/acceptance.h"
#include "rules/gate/comparison.h"
#include "rules/gate/turns.h"
#include "rules/gate/weakening.h"
#include "support/text.h"

namespace vramscope::gate {
namespace {

std::string describeSize(const Size& size) {
  if (size.bytes) return formatBytes(*size.bytes);
  return size.expr.empty() ? "size unknown" : ticked(size.expr) + " bytes";
}

/// "allocation `d_b`"
std::string describe(const Event& event) {
  if (event.op == Op::Sync) return "sync " + ticked(event.api);
  const char* noun = event.op == Op::Copy  ? "pageable copy"
                     : event.op == Op::Pin ? "pinning"
                                           : "allocation";
  return noun + (" " + ticked(event.variable.empty() ? event.api : event.variable));
}

std::string describeWithSize(const Event& event) {
  return describe(event) + (event.op == Op::Sync ? "" : " (" + describeSize(event.size) + ")");
}

/// "went from 4 KiB to 8 KiB". Formulas that read alike differ in a name that they use.
std::string describeResizing(const Size& before, const Size& after) {
  if (describeSize(before) != describeSize(after))
    return "went from " + describeSize(before) + " to " + describeSize(after);
  if (before.bytes && after.bytes)
    return "went from " + std::to_string(*before.bytes) + " to " + std::to_string(*after.bytes) +
           " bytes";
  for (const Definition& step : after.where) {
    const auto former = std::ranges::find(before.where, step.name, &Definition::name);
    if (former == before.where.end() || former->expr != step.expr)
      return "has a new size formula, starting at " + ticked(step.name);
  }
  return "has a new size formula";
}

std::string describeCount(const Event& event, bool asNumber) {
  if (event.count && (asNumber || !event.inLoop))
    return *event.count == 1 ? "once" : std::to_string(*event.count) + " times";
  if (!event.inLoop) return "at most once";
  return event.countExpr.empty() ? "in a loop" : ticked(event.countExpr) + " times";
}

std::string inside(const LockState& lock) {
  return (lock.held == Held::Always ? "inside " : "sometimes inside ") + ticked(lock.name);
}

/// The part of an event's path from its first call at or below `start`; empty when it has none.
std::span<const Frame> pathFrom(const Event& event, const Location& start) {
  std::span<const Frame> part;
  for (const auto& [index, frame] : llvm::enumerate(event.path))
    if (frame.at.file == start.file && frame.at.line >= start.line &&
        (part.empty() || frame.at.line < part.front().at.line))
      part = std::span(event.path).subspan(index);
  return part;
}

/// Whether both paths pass `start` and are the same from there on.
bool sameFrom(const Event& a, const Event& b, const Location& start) {
  const std::span<const Frame> part = pathFrom(a, start);
  return !part.empty() && a.op == b.op &&
         std::ranges::equal(part, pathFrom(b, start), {}, &Frame::at, &Frame::at);
}

/// The function that holds the static or once flag of Event::once; empty when there is none.
Location holderOfOnce(const Event& event) {
  const auto [file, line] = llvm::StringRef(event.once).split('@').second.rsplit(':');
  Location place{file.str()};
  return line.getAsInteger(10, place.line) ? Location() : place;
}

class EventCheck {
 public:
  EventCheck(const Comparison& comparison, Verdict& verdict)
      : comparison_(comparison),
        locks_(comparison.locks),
        verdict_(verdict),
        comments_(comparison),
        weakenings_(findWeakenings(comparison)) {
    for (const Match& match : comparison.matching.matches)
      if (match.before != nullptr)
        for (const Frame& frame : match.after->path) oldCalls_.insert(frame.at);
  }

  void run() {
    for (const Match& match : comparison_.matching.matches) {
      if (!isWatched(*match.after)) continue;
      if (match.before == nullptr)
        checkAdded(*match.after);
      else
        checkMatched(*match.before, *match.after);
    }
    for (const Event* event : comparison_.matching.removed)
      if (isWatched(*event) && !isOtherRouteToStatic(*event, &Match::before))
        add(ChangeKind::Removed, nullptr, *event, false,
            "The " + describeWithSize(*event) + " is gone.");
  }

 private:
  bool isWatched(const Event& event) const {
    if (event.op == Op::Sync) return comparison_.limits(Limit::NewSync);
    if (event.op == Op::Copy)
      return event.hostMemory == HostMemory::Pageable && comparison_.limits(Limit::NewPageableCopy);
    return isAllocation(event);
  }

  void checkAdded(const Event& event) {
    const LockState* lock = locks_.firstGuarded(event.locks);
    std::string message = "New " + describeWithSize(event);
    if (lock != nullptr && isOtherRouteToStatic(event, &Match::after)) return;
    const bool fails = lock != nullptr && !isOldSectionFromNewEntry(event, *lock);
    if (lock == nullptr)
      message += " outside the guarded locks.";
    else if (fails)
      message += " " + inside(*lock) + ".";
    else
      message = "The " + describeWithSize(event) + " is now reached from " + ticked(event.entry) +
                " too.";
    add(ChangeKind::Added, nullptr, event, fails, message).site = newCall(event);
  }

  /// A new way into an old function that takes the lock adds nothing to what the lock holds.
  bool isOldSectionFromNewEntry(const Event& event, const LockState& lock) const {
    const auto isSameEntry = [&](const Match& match) {
      return match.before != nullptr && match.after->entry == event.entry &&
             match.after->program == event.program;
    };
    if (llvm::any_of(comparison_.matching.matches, isSameEntry)) return false;
    return llvm::any_of(comparison_.matching.matches, [&](const Match& match) {
      return match.before != nullptr && sameFrom(event, *match.after, lock.acquired);
    });
  }

  /// A static is initialised once, however many calls could be the first to meet it. `side` is
  /// the one that has `event`.
  bool isOtherRouteToStatic(const Event& event, const Event* Match::* side) const {
    if (event.once.empty() || event.phase == Phase::PerCall) return false;
    const Location holder = holderOfOnce(event);
    return llvm::any_of(comparison_.matching.matches, [&](const Match& match) {
      if (match.before == nullptr) return false;
      const Event& kept = *(match.*side);
      return kept.once == event.once && locks_.firstGuarded(kept.locks) != nullptr &&
             sameFormula(kept.size, event.size) && sameFrom(event, kept, holder);
    });
  }

  /// The user's line or, if that is in a dependency, the project's call that leads there.
  const Frame& ownLine(const Event& event) const {
    for (const Frame& frame : llvm::reverse(std::span(event.path).first(event.userFrame + 1))) {
      const auto holds = [&](const Dependency& dependency) {
        return frame.at.file.starts_with(dependency.name + "/");
      };
      if (llvm::none_of(comparison_.head.dependencies, holds)) return frame;
    }
    return event.userLine();
  }

  /// When the user's line is an old one, what is new is a call further out.
  const Frame& newCall(const Event& event) const {
    for (const Frame& frame : llvm::reverse(std::span(event.path).first(event.userFrame + 1)))
      if (!oldCalls_.contains(frame.at)) return frame;
    return ownLine(event);
  }

  void checkMatched(const Event& before, const Event& after) {
    const size_t known = verdict_.changes.size();
    checkLockState(before, after);
    checkPhase(before, after);
    checkFirstUse(before, after);
    checkSize(before, after);
    // The change of phase has said it already.
    if ((before.phase == Phase::PerCall) == (after.phase == Phase::PerCall) ||
        (after.phase == Phase::PerCall && before.phase == Phase::Init))
      checkCount(before, after);
    if (llvm::none_of(llvm::drop_begin(verdict_.changes, known),
                      [](const Change& one) { return one.fails || !one.accepted.empty(); }))
      checkCondition(before, after);
    if (known == verdict_.changes.size() && isAllocation(after)) ++verdict_.unchanged;
  }

  void checkLockState(const Event& before, const Event& after) {
    const std::string subject = "The " + describeWithSize(after);
    for (const auto& [was, is] : locks_.pair(before, after)) {
      const bool tightened = was == nullptr || (is != nullptr && is->held == Held::Always &&
                                                was->held == Held::Sometimes);
      if (is != nullptr && locks_.isGuarded(*is) && tightened) {
        add(ChangeKind::EnteredLock, &before, after, true, subject + " is now " + inside(*is) + ".")
            .lock = is->name;
        return;
      }
      if (is == nullptr && locks_.isGuarded(*was)) {
        add(ChangeKind::LeftLock, &before, after, false,
            subject + " is now outside " + ticked(was->name) + ".")
            .lock = was->name;
        return;
      }
    }
  }

  void checkPhase(const Event& before, const Event& after) {
    if (before.phase == after.phase) return;
    const bool inLock = locks_.firstGuarded(after.locks) != nullptr;
    const bool fails = after.phase == Phase::PerCall && (inLock || before.phase == Phase::FirstUse);
    add(ChangeKind::PhaseChanged, &before, after, fails,
        "The " + describeWithSize(after) + " was " + phaseName(before.phase) + " and is now " +
            phaseName(after.phase) + ".");
  }

  /// A first use may come to happen more often, though it stays one.
  void checkFirstUse(const Event& before, const Event& after) {
    // The maps of release 0.2.0 do not say what a first use is once for.
    if (after.onceFor.empty() || (before.onceFor.empty() && before.phase != Phase::Init)) return;
    const bool inLock = locks_.firstGuarded(after.locks) != nullptr;
    const std::string subject = "The " + describeWithSize(after);
    const std::vector<OnceFor> units =
        before.onceFor.empty() ? std::vector{OnceFor::Process} : before.onceFor;
    if (units != after.onceFor)
      add(ChangeKind::PhaseChanged, &before, after, inLock && isMoreFrequent(after.onceFor, units),
          subject + " was " + describeOnceFor(units) + " and is now " +
              describeOnceFor(after.onceFor) + ".");
    if (const Emptier* emptier = newEmptier(before, after)) {
      Change& change = add(ChangeKind::PhaseChanged, &before, after, inLock,
                           subject + " now happens again after " + describeEmptier(*emptier) + ".");
      change.site = {emptier->at, emptier->function};
    }
  }

  static bool isMoreFrequent(const std::vector<OnceFor>& units, const std::vector<OnceFor>& than) {
    return units.back() > than.back() ||
           (units.back() == than.back() && units.size() > than.size());
  }

  /// One that takes the place of another, under a name that the base does not use, was renamed.
  const Emptier* newEmptier(const Event& before, const Event& after) const {
    const auto lists = [](const Event& event, const Emptier& one) {
      return std::ranges::count(event.emptiedBy, one.function, &Emptier::function) != 0;
    };
    auto gone = llvm::count_if(before.emptiedBy, [&](const Emptier& one) {
      return !one.function.empty() && !lists(after, one);
    });
    for (const Emptier& one : after.emptiedBy) {
      if (lists(before, one)) continue;
      const bool isOldName =
          one.function.empty() ||
          std::ranges::count(comparison_.base.entries, one.function, &Entry::name) != 0;
      if (isOldName || gone-- <= 0) return &one;
    }
    return nullptr;
  }

  std::string phaseName(Phase phase) const {
    if (phase == Phase::PerCall) return "per-" + comparison_.head.unit;
    return std::string(vramscope::nameOf(phase));
  }

  void checkSize(const Event& before, const Event& after) {
    if (!isAllocation(after)) return;
    const Amount was = before.size.bytes ? before.size.bytes : before.size.maxBytes;
    const Amount is = after.size.bytes ? after.size.bytes : after.size.maxBytes;
    const bool known = comparison_.sameValues && was && is;
    if (known ? was == is : sameFormula(before.size, after.size)) return;

    const bool limited = comparison_.limits(Limit::SizeGrowth);
    add(ChangeKind::SizeChanged, &before, after, limited && known && is > was,
        "The " + describe(after) + " " + describeResizing(before.size, after.size) + ".");
    if (limited && !known)
      verdict_.doubts.push_back(
          {ownLine(after).at, "The " + describe(after) +
                                  " may have grown; give both sides one scenario that sets "
                                  "its inputs."});
  }

  /// A new loop counts even when the scenario's values turn it only once.
  void checkCount(const Event& before, const Event& after) {
    const bool known = comparison_.sameValues && before.count && after.count;
    const bool byNumber = known && before.count != after.count;
    const bool sameAlways = known && turnsOf(before).openFactors == turnsOf(after).openFactors;
    // The loops around a cache say nothing of how often it is filled.
    const bool cached = after.phase == Phase::FirstUse && after.once.empty();
    if (!byNumber && (cached || sameAlways || turnsOf(before) == turnsOf(after))) return;
    if (byNumber && isSameStaticByAnotherRoute(before, after)) return;
    const bool grew = byNumber ? after.count > before.count : turnsOf(after) > turnsOf(before);
    const bool matters = locks_.firstGuarded(after.locks) != nullptr ||
                         (isAllocation(after) && comparison_.limits(Limit::SizeGrowth));
    add(ChangeKind::CountChanged, &before, after,
        grew && matters && !isRolledUp(before, after, byNumber) && !takesOver(before, after),
        "The " + describeWithSize(after) + " happened " + describeCount(before, byNumber) +
            " and now happens " + describeCount(after, byNumber) + ".");
  }

  /// Whatever the scenario makes of it.
  void checkCondition(const Event& before, const Event& after) {
    const auto found = weakenings_.find(&after);
    if (found == weakenings_.end()) return;
    const std::string subject =
        "The " + describeWithSize(after) + " " + inside(*locks_.firstGuarded(after.locks));
    if (found->second != Weakening::Unknown)
      add(ChangeKind::CountChanged, &before, after, true,
          subject +
              (found->second == Weakening::Turns
                   ? " is in a loop that turns more often for some inputs."
                   : " now happens for inputs, or in turns, that did not lead to it before."));
    else if (comments_.reasonFor(after).empty())
      verdict_.doubts.push_back(
          {ownLine(after).at,
           subject +
               " may happen more often: its condition changed, and is too large to compare."});
  }

  /// Which route meets a static first says nothing of how often it is initialised.
  bool isSameStaticByAnotherRoute(const Event& before, const Event& after) const {
    const auto initialises = [](const Map& map, const Event& event) {
      return !event.once.empty() && llvm::any_of(map.events, [&](const Event& other) {
        return other.once == event.once && other.entry == event.entry && other.count != 0;
      });
    };
    return (before.count == 0 || after.count == 0) && initialises(comparison_.base, before) &&
           initialises(comparison_.head, after);
  }

  /// A branch that the values ruled out runs in place of another, and the locks hold no more of
  /// its kind than before.
  bool takesOver(const Event& before, const Event& after) const {
    const auto inLocks = [&](const Map& map, const Event& like) {
      uint64_t total = 0;
      for (const Event& event : map.events)
        if (event.op == like.op && event.entry == like.entry && event.phase == like.phase &&
            locks_.firstGuarded(event.locks) != nullptr)
          total += event.count.value_or(0);
      return total;
    };
    return before.count == 0 && after.count && locks_.firstGuarded(after.locks) != nullptr &&
           inLocks(comparison_.head, after) <= inLocks(comparison_.base, before);
  }

  /// Like calls that were written out and are now a loop happen no more often than before.
  bool isRolledUp(const Event& before, const Event& after, bool byNumber) const {
    uint64_t count = before.count.value_or(0);
    Turns turns = turnsOf(before);
    for (const Event* gone : comparison_.matching.removed) {
      const bool alike = sameFormula(gone->size, after.size) || gone->variable == after.variable;
      if (gone->api != after.api || !alike || !locks_.unchanged(*gone, after)) continue;
      count += gone->count.value_or(0);
      if (turnsOf(*gone).openFactors >= turns.openFactors)
        turns.constant += turnsOf(*gone).constant;
    }
    return byNumber ? after.count <= count : turnsOf(after) <= turns;
  }

  Change& add(ChangeKind kind, const Event* before, const Event& event, bool fails,
              std::string message) {
    Change change{
        .kind = kind, .message = std::move(message), .site = ownLine(event), .event = event};
    if (before != nullptr) change.before = *before;
    if (const LockState* lock = locks_.firstGuarded(event.locks)) change.lock = lock->name;
    // The comment accepts the allocation's place, not its size.
    if (fails && kind != ChangeKind::SizeChanged) change.accepted = comments_.reasonFor(event);
    change.fails = fails && change.accepted.empty();
    return verdict_.changes.emplace_back(std::move(change));
  }

  const Comparison& comparison_;
  const Locks& locks_;
  Verdict& verdict_;
  NewComments comments_;
  Weakenings weakenings_;
  std::set<Location> oldCalls_;  ///< Call sites of the head that the base has too.
};

}  // namespace

void checkEvents(const Comparison& comparison, Verdict& verdict) {
  EventCheck(comparison, verdict).run();
}

}  // namespace vramscope::gate
