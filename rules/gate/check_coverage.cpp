// The gate never passes code that it could not read.

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <set>

#include "rules/gate/comparison.h"

namespace vramscope::gate {
namespace {

void doubtParseErrors(const Map& map, const std::string& side, Verdict& verdict) {
  for (const Gap& gap : map.coverage.gaps)
    if (gap.kind == GapKind::Parse)
      verdict.doubts.push_back({gap.at, side + " does not parse: " + gap.message});
}

/// A limit that is hit anywhere may have cut the analysis short of the lock.
bool mayHideAllocations(const Comparison& comparison, const Gap& gap) {
  const auto wasInLock = [&](const Event* event) {
    return comparison.locks.firstGuarded(event->locks) != nullptr;
  };
  return comparison.locks.firstGuarded(gap.locks) != nullptr ||
         (gap.kind == GapKind::Budget && llvm::any_of(comparison.matching.removed, wasInLock));
}

/// One for each place, however many entries reach it.
std::vector<const Gap*> gapsThatMatter(const Comparison& comparison, const Map& map) {
  std::set<std::pair<Location, std::string>> seen;
  std::vector<const Gap*> gaps;
  for (const Gap& gap : map.coverage.gaps)
    if (gap.kind != GapKind::Parse && mayHideAllocations(comparison, gap) &&
        seen.emplace(gap.at, gap.subject).second)
      gaps.push_back(&gap);
  return gaps;
}

void doubtNewGaps(const Comparison& comparison, Verdict& verdict) {
  std::vector<const Gap*> base = gapsThatMatter(comparison, comparison.base);
  std::vector<const Gap*> head = gapsThatMatter(comparison, comparison.head);
  cancelPairs(base, head, [](const Gap& before, const Gap& after) {
    return before.kind == after.kind && before.subject == after.subject;
  });
  // These subjects are the user's own names, which a renaming changes. Another unseen function,
  // though, is other code.
  cancelPairs(base, head, [](const Gap& before, const Gap& after) {
    return before.kind == after.kind &&
           (after.kind == GapKind::IndirectCall || after.kind == GapKind::Budget);
  });
  for (const Gap* gap : head) {
    const LockState* lock = comparison.locks.firstGuarded(gap->locks);
    const std::string subject =
        "New code" + (lock == nullptr ? "" : " inside " + ticked(lock->name));
    const std::string problem =
        gap->kind == GapKind::UnseenCall
            ? " calls " + ticked(gap->subject) +
                  ", whose body is not in sight. Add its source or, if it never touches the GPU, "
                  "add it to `host_only` in vramscope.toml, in a change of its own."
            : " was not understood: " + llvm::StringRef(gap->message).rtrim('.').str() + ".";
    verdict.doubts.push_back({gap->at, subject + problem});
  }
}

void noteUnreached(const Comparison& comparison, Verdict& verdict) {
  const size_t before = comparison.base.coverage.unreached.size();
  const size_t after = comparison.head.coverage.unreached.size();
  if (after > before)
    verdict.notes.push_back("Allocation calls that no entry reaches went from " +
                            std::to_string(before) + " to " + std::to_string(after) +
                            "; `vramscope map` lists them.");
}

}  // namespace

void checkCoverage(const Comparison& comparison, Verdict& verdict) {
  const size_t known = verdict.doubts.size();
  doubtParseErrors(comparison.base, "The base", verdict);
  doubtParseErrors(comparison.head, "The change", verdict);
  if (verdict.doubts.size() != known) return;
  doubtNewGaps(comparison, verdict);
  noteUnreached(comparison, verdict);
}

}  // namespace vramscope::gate
