#pragma once

// Which events of the head make one call of an entry do more inside a guarded lock, or more in
// every call.

#include <map>

#include "rules/gate/acceptance.h"
#include "rules/gate/growth.h"

namespace vramscope::gate {

struct Excess : Growth {
  const LockState* lock = nullptr;  ///< Null if it is one of per-call allocations.
};

using Excesses = std::map<const Event*, Excess>;

/// Events that `comments` accept are left out of the sums, if there are any `comments`.
Excesses findExcesses(const Comparison& comparison, const NewComments* comments);

/// Whether the policy cares for events of its kind.
bool isWatched(const Comparison& comparison, const Event& event);

/// A static is initialised once, however many calls could be the first to meet it. `side` is the
/// one that has `event`.
bool isOtherRouteToStatic(const Comparison& comparison, const Event& event,
                          const Event* Match::* side);

/// A new way into an old function that takes the lock adds nothing to what the lock holds.
bool isOldSectionFromNewEntry(const Comparison& comparison, const Event& event,
                              const LockState& lock);

Item itemOf(const Event& event, const LockState* lock);

}  // namespace vramscope::gate
