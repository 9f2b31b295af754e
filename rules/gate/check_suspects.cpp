// Calls that may allocate under a guarded lock and that no run came to. The change may not add one,
// nor a route or a loop that leads to one.

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/MathExtras.h>

#include <map>
#include <set>

#include "analyzer/program/locked_code.h"
#include "rules/gate/acceptance.h"
#include "rules/gate/comparison.h"

namespace vramscope::gate {
namespace {

struct Total {
  uint64_t routes = 0;
  uint64_t repeats = 0;

  void add(const Suspect& suspect) {
    routes = llvm::SaturatingAdd(routes, suspect.routes);
    repeats = llvm::SaturatingAdd(repeats, suspect.repeats);
  }
  /// Totals that have saturated could hide any growth.
  bool exceeds(const Total& other) const {
    return routes > other.routes || repeats > other.repeats || routes == UINT64_MAX;
  }
};

/// Inactive and dead code calls the user's own names, which a renaming changes.
std::string sortOf(const Suspect& suspect) {
  return suspect.inactive ? "#if" : suspect.dead ? "" : suspect.what;
}

/// A suspect whose numbers no suspect of the base has; else the last.
const Suspect& likeliestNew(std::vector<const Suspect*> base, std::vector<const Suspect*> head) {
  const Suspect* last = head.back();
  const auto same = [](const Suspect& a, const Suspect& b) {
    return std::tie(a.what, a.routes, a.repeats, a.at.file, a.at.column) ==
           std::tie(b.what, b.routes, b.repeats, b.at.file, b.at.column);
  };
  cancelPairs(base, head,
              [&](const Suspect& a, const Suspect& b) { return same(a, b) && a.at == b.at; });
  cancelPairs(base, head, same);
  return head.empty() ? *last : *head.front();
}

}  // namespace

bool mayBeGuarded(const Comparison& comparison, const LockState& lock) {
  if (lock.name.empty() || comparison.locks.isGuarded(lock)) return true;
  const auto isIt = [&](const std::string& name) {
    return lastName(name) == lastName(lock.name) || lastName(name) == lastName(lock.mutex);
  };
  const auto isItsMutex = [&](const LockState& known) {
    return comparison.locks.isGuarded(known) && isIt(mutexOf(known));
  };
  const auto sharesMutex = [&](const CriticalSection& other) {
    return llvm::is_contained(comparison.policy.locks, other.lock.name) && isIt(other.lock.mutex);
  };
  return llvm::any_of(comparison.policy.locks, isIt) ||
         llvm::any_of(comparison.locks.base().all(), isItsMutex) ||
         llvm::any_of(comparison.locks.head().all(), isItsMutex) ||
         llvm::any_of(comparison.head.coverage.sections, sharesMutex);
}

namespace {

std::vector<const Suspect*> guardedSuspects(const Comparison& comparison, const Map& map) {
  std::vector<const Suspect*> suspects;
  for (const CriticalSection& section : map.coverage.sections)
    if (mayBeGuarded(comparison, section.lock))
      llvm::append_range(suspects, llvm::make_pointer_range(section.suspects));
  return suspects;
}

/// Whether a suspect that has grown is, beyond doubt, one more allocation inside a guarded lock:
/// not an old one that has moved, has another route, or was an event before.
bool isNewAllocation(const Comparison& comparison, const CriticalSection& section,
                     const Suspect& suspect, const std::vector<const Suspect*>& base,
                     const std::vector<const Suspect*>& head) {
  const auto places = [&](const std::vector<const Suspect*>& suspects) {
    std::set<Location> found;
    for (const Suspect* one : suspects)
      if (one->what == suspect.what) found.insert(one->at);
    return found.size();
  };
  const auto isItsEvent = [&](const Event& event) { return event.path.back().at == suspect.at; };
  return suspect.direct && llvm::none_of(comparison.head.events, isItsEvent) &&
         comparison.locks.isGuarded(section.lock) && places(head) > places(base) &&
         llvm::none_of(comparison.matching.removed, [&](const Event* event) {
           return isAllocation(*event) && comparison.locks.firstGuarded(event->locks) != nullptr;
         });
}

}  // namespace

std::vector<const Suspect*> grownSuspects(const Comparison& comparison,
                                          const std::vector<const Suspect*>& base,
                                          const std::vector<const Suspect*>& head) {
  struct Side {
    Total total;
    std::vector<const Suspect*> suspects;
  };
  const NewComments comments(comparison);
  std::map<std::string, std::array<Side, 2>> sorts;
  for (const auto [side, suspects] : llvm::enumerate(std::array{&base, &head})) {
    for (const Suspect* suspect : *suspects) {
      if (side == 1 && comments.cover(suspect->at)) continue;
      sorts[sortOf(*suspect)][side].total.add(*suspect);
      sorts[sortOf(*suspect)][side].suspects.push_back(suspect);
    }
  }
  // What ran before may now be dead.
  for (const Event* event : comparison.matching.removed)
    if (isAllocation(*event) && comparison.locks.firstGuarded(event->locks) != nullptr)
      sorts[""][0].total.add({.routes = 1});
  std::vector<const Suspect*> grown;
  for (const auto& [before, after] : llvm::make_second_range(sorts))
    if (after.total.exceeds(before.total))
      grown.push_back(&likeliestNew(before.suspects, after.suspects));
  return grown;
}

std::string describeSuspect(const Suspect& suspect) {
  return suspect.what == "a pointer" ? "a call through a pointer"
                                     : "a call of " + ticked(suspect.what);
}

void checkSuspects(const Comparison& comparison, Verdict& verdict) {
  const std::vector<const Suspect*> head = guardedSuspects(comparison, comparison.head);
  const std::vector<const Suspect*> base = guardedSuspects(comparison, comparison.base);
  for (const Suspect* suspect : grownSuspects(comparison, base, head)) {
    const CriticalSection& section =
        *llvm::find_if(comparison.head.coverage.sections, [&](const CriticalSection& one) {
          return llvm::is_contained(llvm::make_pointer_range(one.suspects), suspect);
        });
    const std::string where = section.lock.name.empty()
                                  ? "a lock"
                                  : ticked(section.lock.name) + " in " + ticked(section.function);
    if (isNewAllocation(comparison, section, *suspect, base, head)) {
      verdict.changes.push_back(
          {.kind = ChangeKind::Added,
           .fails = true,
           .message = "New call of " + ticked(suspect->what) + " inside " + where +
                      ". No entry was followed to it, so its size is not known.",
           .site = {.at = suspect->at, .function = section.function},
           .lock = section.lock.name});
      continue;
    }
    verdict.doubts.push_back(
        {suspect->at.file.empty() ? section.lock.acquired : suspect->at,
         "Inside " + where + ", " + describeSuspect(*suspect) +
             " may allocate, and is new or reached more often. " +
             (suspect->inactive
                  ? "It stands in an inactive #if branch; check with the flags that compile it."
              : suspect->dead
                  ? "No run comes to it; remove it, or accept it with an `allow` comment."
                  : "No entry was followed that far; name one that is with `--entry`.")});
  }
}

}  // namespace vramscope::gate
