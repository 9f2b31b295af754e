// A guarded lock that no longer exists would leave the gate with nothing to guard.

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "rules/gate/comparison.h"
#include "support/text.h"

namespace vramscope::gate {
namespace {

/// What became of a lock of the base.
struct Fate {
  const LockState* successor = nullptr;  ///< The head's lock around the same events.
  const Event* survivor = nullptr;       ///< An event of the head that used to be inside it.
};

Fate fateOf(const Comparison& comparison, const LockState& lock) {
  Fate fate;
  for (const LockState& now : comparison.locks.head().all())
    if (fate.successor == nullptr && isSameMutex(now, lock)) fate.successor = &now;
  for (const Match& match : comparison.matching.matches) {
    if (match.before == nullptr) continue;
    for (const LockPair& pair : comparison.locks.pair(*match.before, *match.after)) {
      if (pair.before == nullptr || identityOf(*pair.before) != identityOf(lock)) continue;
      if (fate.survivor == nullptr) fate.survivor = match.after;
      if (fate.successor == nullptr) fate.successor = pair.after;
    }
  }
  return fate;
}

Change lockGone(const std::string& name, const Fate& fate) {
  Change change{.kind = ChangeKind::LockGone,
                .fails = true,
                .message = "The guarded lock " + ticked(name) + " no longer exists.",
                .lock = name};
  if (fate.successor != nullptr) {
    change.site.at = fate.successor->acquired;
    change.message += " If it is now " + ticked(fate.successor->name) + ", set " +
                      ticked("locks = [\"" + fate.successor->name + "\"]") +
                      " in vramscope.toml in this change, so that it stays guarded.";
  } else if (fate.survivor != nullptr) {
    change.site = fate.survivor->userLine();
  }
  return change;
}

void reportUnknownLock(const Comparison& comparison, const std::string& name, Verdict& verdict) {
  std::string message = "Neither side takes a lock named " + ticked(name);
  if (comparison.policy.locksOptional) {
    verdict.notes.push_back(message + ", so nothing is inside it.");
    return;
  }
  std::vector<std::string> known;
  for (const LockState& lock : comparison.locks.head().all()) known.push_back(lock.name);
  const std::vector<std::string> near = nearMatches(name, known);
  message += near.empty() ? "; correct `--lock` or `locks` in vramscope.toml."
                          : "; did you mean " + ticked(llvm::join(near, "` or `")) + "?";
  verdict.doubts.push_back({.message = message});
}

void checkNamedLock(Comparison& comparison, const std::string& name, Verdict& verdict) {
  if (comparison.locks.head().find(name) != nullptr) return;
  const LockState* lock = comparison.locks.base().find(name);
  if (lock == nullptr) return reportUnknownLock(comparison, name, verdict);

  const Fate fate = fateOf(comparison, *lock);
  if (fate.successor != nullptr) {
    comparison.locks.guard(*fate.successor);
    const std::vector<std::string>& proposed = comparison.policy.proposedLocks;
    if (llvm::is_contained(proposed, fate.successor->name) ||
        llvm::is_contained(proposed, fate.successor->mutex)) {
      verdict.notes.push_back("The guarded lock " + ticked(name) + " is now " +
                              ticked(fate.successor->name) + ".");
      return;
    }
  }
  verdict.changes.push_back(lockGone(name, fate));
}

/// With every lock guarded no name matters, and a lock may go together with all that it held.
void checkEveryLock(const Comparison& comparison, Verdict& verdict) {
  for (const LockState& lock : comparison.locks.base().all()) {
    if (comparison.locks.head().hasMutexOf(lock)) continue;
    const Fate fate = fateOf(comparison, lock);
    if (fate.successor == nullptr && fate.survivor != nullptr)
      verdict.changes.push_back(lockGone(lock.name, fate));
  }
}

}  // namespace

void checkLocks(Comparison& comparison, Verdict& verdict) {
  if (comparison.policy.locks.empty()) checkEveryLock(comparison, verdict);
  for (const std::string& name : comparison.policy.locks) checkNamedLock(comparison, name, verdict);
}

}  // namespace vramscope::gate
