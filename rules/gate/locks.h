#pragma once

// Which lock of the head is which lock of the base, and which of them are guarded.

#include <string>
#include <vector>

#include "analyzer/map.h"
#include "rules/gate/policy.h"

namespace vramscope::gate {

/// One lock around an event, before and after. One of the two is null when the event entered or
/// left it.
struct LockPair {
  const LockState* before = nullptr;
  const LockState* after = nullptr;
};

/// The locks that one map knows of.
class LockNames {
 public:
  explicit LockNames(const Map& map);

  /// The lock that `name` names, as a guard or as a mutex; null when there is none.
  const LockState* find(const std::string& name) const;
  bool hasMutexOf(const LockState& lock) const;
  const std::vector<LockState>& all() const { return locks_; }

 private:
  void add(const LockState& lock);

  std::vector<LockState> locks_;
};

class Locks {
 public:
  Locks(const Map& base, const Map& head, const Policy& policy);

  const LockNames& base() const { return base_; }
  const LockNames& head() const { return head_; }

  /// Lines up the locks around one event. Two are the same lock when they name the same mutex, or
  /// when the mutex is spelled anew.
  std::vector<LockPair> pair(const Event& before, const Event& after) const;
  /// Whether the event is inside the same locks as it was.
  bool unchanged(const Event& before, const Event& after) const;

  /// A guarded mutex is guarded under any guard's name.
  bool isGuarded(const LockState& lock) const;
  /// The first guarded one of `locks`, or null.
  const LockState* firstGuarded(const std::vector<LockState>& locks) const;
  /// Guards a lock that took the place of a guarded one.
  void guard(const LockState& lock);

 private:
  LockNames base_;
  LockNames head_;
  bool guardsAll_;
  std::vector<LockState> guarded_;
};

/// The mutex as the source spells it, or the guard's name when the map has no more.
const std::string& mutexOf(const LockState& lock);
/// The same for all locks of one mutex in one map.
const std::string& identityOf(const LockState& lock);
/// Whether locks of two revisions have one mutex: the same member of the same variable.
bool isSameMutex(const LockState& a, const LockState& b);

}  // namespace vramscope::gate
