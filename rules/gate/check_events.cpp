// What came, went or changed among the allocations, and among syncs and copies if the policy asks.

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <set>
#include <span>

#include "analyzer/json/names.h"
#include "rules/first_uses.h"
#include "rules/gate/acceptance.h"
#include "rules/gate/counts.h"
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
  const char* noun = event.op == Op::Copy
                         ? (event.hostMemory == HostMemory::Pageable ? "pageable copy" : "copy")
                     : event.op == Op::Pin ? "pinning"
                                           : "allocation";
  return noun + (" " + ticked(event.variable.empty() ? event.api : event.variable));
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

class EventCheck {
 public:
  EventCheck(const Comparison& comparison, Verdict& verdict)
      : comparison_(comparison),
        locks_(comparison.locks),
        verdict_(verdict),
        comments_(comparison),
        excesses_(findExcesses(comparison, &comments_)) {
    for (const Match& match : comparison.matching.matches)
      if (match.before != nullptr)
        for (const Frame& frame : match.after->path) oldCalls_.insert(frame.at);
    if (comments_.empty()) return;
    for (const auto& [event, excess] : findExcesses(comparison, nullptr))
      if (!comments_.reasonFor(*event).empty()) excesses_.emplace(event, excess);
  }

  void run() {
    for (const auto [before, after] : comparison_.matching.matches) {
      if ((before != nullptr && checkPinning(*before, *after)) || !isWatched(comparison_, *after))
        continue;
      if (before == nullptr)
        checkAdded(*after);
      else
        checkMatched(*before, *after);
    }
    for (const Event* event : comparison_.matching.removed)
      if (isWatched(comparison_, *event) &&
          !isOtherRouteToStatic(comparison_, *event, &Match::before))
        add(ChangeKind::Removed, nullptr, *event, false,
            "The " + describeInFull(*event) + " is gone.");
  }

 private:
  /// "allocation `d_b` (4 KiB, per-call)"
  std::string describeInFull(const Event& event) const {
    return describe(event) + " (" + (event.op == Op::Sync ? "" : describeSize(event.size) + ", ") +
           phaseName(event.phase) + ")";
  }

  const Excess* excessOf(const Event& event) const {
    const auto found = excesses_.find(&event);
    return found != excesses_.end() ? &found->second : nullptr;
  }

  static std::string exampleOf(const Excess* excess) {
    if (excess == nullptr || !excess->witness) return "";
    return std::string(excess->isSlower ? " Calls that are as slow" : " Calls") +
           (excess->witness->isOfChanged ? ", on the call paths that changed," : "") +
           (excess->lock != nullptr ? " inside the lock: " : " that recur: ") +
           gate::describe(*excess->witness) + ".";
  }

  void checkAdded(const Event& event) {
    const LockState* lock = locks_.firstGuarded(event.locks);
    const Excess* excess = excessOf(event);
    if (lock != nullptr && isOtherRouteToStatic(comparison_, event, &Match::after)) return;
    std::string message = "New " + describeInFull(event);
    if (lock == nullptr)
      message += excess != nullptr ? "." : " outside the guarded locks.";
    else if (excess != nullptr)
      message += " " + inside(*lock) + ".";
    else if (isOldSectionFromNewEntry(comparison_, event, *lock))
      message =
          "The " + describeInFull(event) + " is now reached from " + ticked(event.entry) + " too.";
    else
      message += " " + inside(*lock) + ", which has no more of them than before.";
    addExcess(ChangeKind::Added, nullptr, event, excess, message).site = newCall(event);
  }

  /// True if a copy inside a lock is now slower, because its host side is no longer pinned.
  bool checkPinning(const Event& before, const Event& after) {
    if (!comparison_.limits(Limit::NewPageableCopy) || before.hostMemory != HostMemory::Pinned ||
        after.hostMemory == HostMemory::Pinned || after.hostMemory == HostMemory::None)
      return false;
    const LockState* lock = locks_.firstGuarded(after.locks);
    add(ChangeKind::Slower, &before, after, lock != nullptr,
        "The host's side of the " + describeInFull(after) +
            (lock != nullptr ? " " + inside(*lock) : "") + " is no longer pinned.");
    return true;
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
    const auto isSettled = [&] {
      return llvm::any_of(llvm::drop_begin(verdict_.changes, known),
                          [](const Change& one) { return one.fails || !one.accepted.empty(); });
    };
    checkLockState(before, after);
    checkPhase(before, after);
    checkFirstUse(before, after);
    if (!isSettled()) checkCount(before, after);
    checkSize(before, after);
    if (known == verdict_.changes.size() && isAllocation(after)) ++verdict_.unchanged;
  }

  void checkLockState(const Event& before, const Event& after) {
    const std::string subject = "The " + describeInFull(after);
    const Excess* excess = excessOf(after);
    for (const auto& [was, is] : locks_.pair(before, after)) {
      const bool tightened = was == nullptr || (is != nullptr && is->held == Held::Always &&
                                                was->held == Held::Sometimes);
      if (is != nullptr && locks_.isGuarded(*is) && tightened) {
        addExcess(ChangeKind::EnteredLock, &before, after, excess,
                  subject + " is now " + inside(*is) + ".")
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
    const bool fails = after.phase == Phase::PerCall &&
                       (inLock || before.phase == Phase::FirstUse || excessOf(after) != nullptr);
    add(ChangeKind::PhaseChanged, &before, after, fails,
        "The " + describe(after) + " (" + describeSize(after.size) + ") was " +
            phaseName(before.phase) + " and is now " + phaseName(after.phase) + ".");
  }

  /// A first use may come to happen more often, though it stays one.
  void checkFirstUse(const Event& before, const Event& after) {
    if (after.onceFor.empty() || (before.onceFor.empty() && before.phase != Phase::Init)) return;
    const bool inLock = locks_.firstGuarded(after.locks) != nullptr;
    const std::string subject = "The " + describeInFull(after);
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
    const bool limited = comparison_.limits(Limit::SizeGrowth);
    const bool known = comparison_.prover.sameValues() && was && is;
    const bool reads = known ? was != is : !sameFormula(before.size, after.size);
    Answer answer{.isProven = !known || is <= was};
    // A range of sizes may keep its ends while some inputs get more.
    if (limited && (!known || (answer.isProven && !(before.size.bytes && after.size.bytes))) &&
        (reads || !after.size.formulas.empty()))
      answer = proverFor(before, after).compareSizes(before, after);
    const bool grew = (known && is > was) || answer.witness;
    if (reads || grew) {
      const std::string example =
          answer.witness ? " Bytes: " + gate::describe(*answer.witness) + "." : "";
      add(ChangeKind::SizeChanged, &before, after, limited && grew,
          "The " + phaseName(after.phase) + " " + describe(after) + " " +
              describeResizing(before.size, after.size) + "." + example)
          .witness = answer.witness;
    }
    if (limited && !grew && !answer.isProven && (reads || !before.size.formulas.empty()))
      doubt(after, "The " + describe(after) + " may have grown", answer.obstacle);
  }

  Prover& proverFor(const Event& before, const Event& after) const {
    comparison_.prover.setEntries(findEntry(comparison_.base, {before.program, before.entry}),
                                  findEntry(comparison_.head, {after.program, after.entry}));
    return comparison_.prover;
  }

  void checkCount(const Event& before, const Event& after) {
    std::optional<Excess> excess;
    if (const Excess* found = excessOf(after)) {
      excess = *found;
    } else if (isAllocation(after) && comparison_.limits(Limit::SizeGrowth) &&
               after.phase == before.phase) {
      BySide<std::vector<Item>> items = {{{itemOf(before, nullptr)}, {itemOf(after, nullptr)}}};
      items[kHead].front().twin = 0;
      items[kHead].front().slowness = items[kBase].front().slowness;
      if (const std::optional<Growth> growth = proverFor(before, after).findGrowth(items).front())
        excess = Excess{*growth};
    }
    const std::string subject =
        "The " + describeInFull(after) +
        (excess && excess->lock != nullptr ? " " + inside(*excess->lock) : "");
    if (excess && excess->isSlower && before.api != after.api) {
      addExcess(ChangeKind::Slower, &before, after, &*excess,
                subject + " calls " + ticked(after.api) + ", which is slower than " +
                    ticked(before.api) + ".");
    } else if (excess && (excess->witness || !comments_.reasonFor(after).empty())) {
      addExcess(ChangeKind::CountChanged, &before, after, &*excess,
                subject + " happens more often.");
    } else if (excess) {
      doubt(after, subject + " may happen more often", excess->obstacle);
    } else if ((before.phase == Phase::PerCall) == (after.phase == Phase::PerCall)) {
      noteCount(before, after, subject);
    }
  }

  /// A change of count that does not fail.
  void noteCount(const Event& before, const Event& after, const std::string& subject) {
    const bool known = comparison_.prover.sameValues() && before.count && after.count;
    // The loops around a cache do not say how often it is filled.
    if (!after.once.empty() || (!known && after.phase == Phase::FirstUse) ||
        (known ? before.count == after.count : before.inLoop == after.inLoop))
      return;
    add(ChangeKind::CountChanged, &before, after, false,
        subject + " happened " + describeCount(before, known) + " and now happens " +
            describeCount(after, known) + ".");
  }

  void doubt(const Event& event, const std::string& claim, const std::string& obstacle) {
    const Doubt made{ownLine(event).at,
                     claim + ": the two revisions could not be compared on " + obstacle + "."};
    if (llvm::none_of(verdict_.doubts, [&](const Doubt& one) {
          return one.at == made.at && one.message == made.message;
        }))
      verdict_.doubts.push_back(made);
  }

  /// A change that fails if there is an `excess`.
  Change& addExcess(ChangeKind kind, const Event* before, const Event& event, const Excess* excess,
                    const std::string& message) {
    // One that rests on no input needs no example in its words.
    const bool isPlain = excess != nullptr && excess->witness && excess->witness->deciding == 0 &&
                         kind != ChangeKind::CountChanged;
    Change& change =
        add(kind, before, event, excess != nullptr, message + (isPlain ? "" : exampleOf(excess)));
    if (excess != nullptr) change.witness = excess->witness;
    return change;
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
  Excesses excesses_;
  std::set<Location> oldCalls_;  ///< Call sites of the head that the base has too.
};

}  // namespace

void checkEvents(const Comparison& comparison, Verdict& verdict) {
  EventCheck(comparison, verdict).run();
}

}  // namespace vramscope::gate
