// A guarded lock may stay, and yet keep less out. What the host newly does inside one is listed.

#include <llvm/ADT/STLExtras.h>

#include <set>

#include "rules/gate/comparison.h"

namespace vramscope::gate {
namespace {

void checkWeakening(const Comparison& comparison, Verdict& verdict) {
  std::set<std::pair<Location, std::string>> said;
  for (const auto [before, after] : comparison.matching.matches) {
    if (before == nullptr) continue;
    for (const auto [was, is] : comparison.locks.pair(*before, *after)) {
      if (was == nullptr || is == nullptr || !comparison.locks.isGuarded(*was)) continue;
      const std::string problem =
          is->local && !was->local
              ? "The mutex of " + ticked(is->name) +
                    " may now be one of the call's own, which keeps no other call out."
          : is->outlived && !was->outlived
              ? ticked(is->name) + " is now released before a thread that it covered is joined."
              : "";
      if (!problem.empty() && said.emplace(is->acquired, problem).second)
        verdict.changes.push_back({.kind = ChangeKind::LockWeakened,
                                   .fails = true,
                                   .message = problem,
                                   .site = {.at = is->acquired},
                                   .lock = is->name});
    }
  }
}

struct Work {
  const CriticalSection* section;
  const Step* step;
};

std::vector<Work> hostWorkOf(const Comparison& comparison, const Map& map) {
  std::vector<Work> all;
  std::set<Location> seen;
  for (const CriticalSection& section : map.coverage.sections)
    if (mayBeGuarded(comparison, section.lock))
      for (const Step& step : section.hostWork)
        if (seen.insert(step.at).second) all.push_back({&section, &step});
  return all;
}

void listHostWork(const Comparison& comparison, Verdict& verdict) {
  const std::vector<Work> before = hostWorkOf(comparison, comparison.base);
  const std::vector<Work> after = hostWorkOf(comparison, comparison.head);
  if (after.size() <= before.size()) return;
  std::vector<const Work*> base(llvm::make_pointer_range(before).begin(),
                                llvm::make_pointer_range(before).end());
  std::vector<const Work*> head(llvm::make_pointer_range(after).begin(),
                                llvm::make_pointer_range(after).end());
  const auto alike = [](const Work& a, const Work& b) {
    return a.step->message == b.step->message;
  };
  cancelPairs(base, head, [&](const Work& a, const Work& b) {
    return alike(a, b) && a.step->at.line - a.section->lock.acquired.line ==
                              b.step->at.line - b.section->lock.acquired.line;
  });
  cancelPairs(base, head, alike);
  for (const Work* work : head)
    verdict.changes.push_back({.kind = ChangeKind::HostWork,
                               .message = "New work for the host inside " +
                                          ticked(work->section->lock.name) + ": " +
                                          work->step->message + ".",
                               .site = {work->step->at, work->section->function},
                               .lock = work->section->lock.name});
}

}  // namespace

void checkProtection(const Comparison& comparison, Verdict& verdict) {
  checkWeakening(comparison, verdict);
  listHostWork(comparison, verdict);
}

}  // namespace vramscope::gate
