#include "rules/gate/locks.h"

#include <algorithm>

#include "analyzer/program/locked_code.h"

namespace vramscope::gate {

const std::string& mutexOf(const LockState& lock) {
  return lock.mutex.empty() ? lock.name : lock.mutex;
}

const std::string& identityOf(const LockState& lock) {
  return lock.object.empty() ? mutexOf(lock) : lock.object;
}

bool isSameMutex(const LockState& a, const LockState& b) {
  if (a.object.empty() || b.object.empty()) return mutexOf(a) == mutexOf(b);
  // A member keeps its name when others are put before it.
  const auto ownerOf = [](const LockState& one) {
    return llvm::StringRef(one.object).rsplit('+').first;
  };
  return ownerOf(a) == ownerOf(b) && lastName(mutexOf(a)) == lastName(mutexOf(b));
}

LockNames::LockNames(const Map& map) {
  for (const Region& region : map.regions)
    add({.name = region.lock,
         .mutex = region.mutex,
         .acquired = region.acquired,
         .object = region.object});
  for (const Event& event : map.events)
    for (const LockState& lock : event.locks) add(lock);
}

void LockNames::add(const LockState& lock) {
  const auto isSame = [&](const LockState& known) {
    return known.name == lock.name && known.mutex == lock.mutex && known.object == lock.object;
  };
  if (std::ranges::none_of(locks_, isSame)) locks_.push_back(lock);
}

const LockState* LockNames::find(const std::string& name) const {
  for (const LockState& lock : locks_)
    if (lock.name == name || lock.mutex == name) return &lock;
  return nullptr;
}

bool LockNames::hasMutexOf(const LockState& lock) const {
  return std::ranges::any_of(locks_, [&](const LockState& one) { return isSameMutex(one, lock); });
}

Locks::Locks(const Map& base, const Map& head, const Policy& policy)
    : base_(base), head_(head), guardsAll_(policy.locks.empty()) {
  for (const LockNames* side : {&base_, &head_})
    for (const LockState& lock : side->all())
      for (const std::string& name : policy.locks)
        if (lock.name == name || lock.mutex == name) guard(lock);
}

std::vector<LockPair> Locks::pair(const Event& before, const Event& after) const {
  std::vector<LockPair> pairs;
  pairs.reserve(after.locks.size());
  for (const LockState& lock : after.locks) pairs.push_back({.after = &lock});

  const auto attach = [&](const LockState& lock, const auto& isSameAs) {
    for (LockPair& pair : pairs) {
      if (pair.before != nullptr || pair.after == nullptr || !isSameAs(*pair.after)) continue;
      pair.before = &lock;
      return true;
    }
    return false;
  };
  std::vector<const LockState*> rest;
  for (const LockState& lock : before.locks)
    if (!attach(lock, [&](const LockState& now) { return isSameMutex(now, lock); }))
      rest.push_back(&lock);
  for (const LockState* lock : rest) {
    const auto isRespelled = [&](const LockState& now) {
      return identityOf(now) == identityOf(*lock) || !base_.hasMutexOf(now) ||
             (now.name == lock->name && !head_.hasMutexOf(*lock));
    };
    if (!attach(*lock, isRespelled)) pairs.push_back({.before = lock});
  }
  return pairs;
}

bool Locks::unchanged(const Event& before, const Event& after) const {
  return before.locks.size() == after.locks.size() &&
         std::ranges::all_of(pair(before, after), [](const LockPair& lock) {
           return lock.before != nullptr && lock.after != nullptr &&
                  lock.before->held == lock.after->held;
         });
}

bool Locks::isGuarded(const LockState& lock) const {
  return guardsAll_ || std::ranges::any_of(
                           guarded_, [&](const LockState& one) { return isSameMutex(one, lock); });
}

const LockState* Locks::firstGuarded(const std::vector<LockState>& locks) const {
  for (const LockState& lock : locks)
    if (isGuarded(lock)) return &lock;
  return nullptr;
}

void Locks::guard(const LockState& lock) {
  guarded_.push_back(lock);
  // Each side may spell that mutex in other ways too.
  for (const LockNames* side : {&base_, &head_})
    for (const LockState& same : side->all())
      for (const LockState& other : side->all())
        if (isSameMutex(same, lock) && identityOf(other) == identityOf(same) && !isGuarded(other))
          guarded_.push_back(other);
}

}  // namespace vramscope::gate
