#pragma once

// What the gate's checks share. Each check reads the comparison and adds to the verdict.

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "rules/gate/gate.h"
#include "rules/gate/growth.h"
#include "rules/gate/locks.h"
#include "rules/gate/matching.h"

namespace vramscope::gate {

struct Comparison {
  const Map& base;
  const Map& head;
  const Policy& policy;
  Locks locks;
  Matching matching;
  mutable Prover prover{base, head};

  bool limits(Limit limit) const { return policy.failOn.contains(limit); }
};

/// Reports guarded locks that are gone, and guards those that took their place. Runs first.
void checkLocks(Comparison& comparison, Verdict& verdict);
/// Reports locks that protect less than they did, and host work that is new inside one.
void checkProtection(const Comparison& comparison, Verdict& verdict);
void checkEvents(const Comparison& comparison, Verdict& verdict);
void checkForeign(const Comparison& comparison, Verdict& verdict);
void checkFindings(const Comparison& comparison, Verdict& verdict);
void checkPeak(const Comparison& comparison, Verdict& verdict);
/// Doubts about code that was not read or not understood.
void checkCoverage(const Comparison& comparison, Verdict& verdict);
/// Doubts about locked code that no run came to. A part of checkCoverage.
void checkSuspects(const Comparison& comparison, Verdict& verdict);

/// For each function that the head's suspects call by more routes, or in more loops, than the
/// base's: the suspect that is likeliest to be the reason.
std::vector<const Suspect*> grownSuspects(const Comparison& comparison,
                                          const std::vector<const Suspect*>& base,
                                          const std::vector<const Suspect*>& head);
/// For a lock that is known only as the source spells it.
bool mayBeGuarded(const Comparison& comparison, const LockState& lock);
/// "a call of `cudaMalloc`"
std::string describeSuspect(const Suspect& suspect);

/// Removes from both lists each pair that `same` accepts, which leaves what came and what went.
template <class T, class Predicate>
void cancelPairs(std::vector<const T*>& base, std::vector<const T*>& head, Predicate same) {
  std::erase_if(head, [&](const T* after) {
    const auto twin =
        std::ranges::find_if(base, [&](const T* before) { return same(*before, *after); });
    if (twin == base.end()) return false;
    base.erase(twin);
    return true;
  });
}

inline bool isAllocation(const Event& event) {
  return event.op == Op::Alloc || event.op == Op::Pin;
}

inline std::string ticked(std::string_view name) { return "`" + std::string(name) + "`"; }

}  // namespace vramscope::gate
