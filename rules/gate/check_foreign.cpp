// Inside a guarded lock of another language, the change may not add a call that allocates, nor come
// to an old one more often.

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include <map>

#include "rules/gate/acceptance.h"
#include "rules/gate/comparison.h"

namespace vramscope::gate {
namespace {

/// A call inside one lock.
struct Locked {
  const ForeignCall* call;
  const LockState* lock;
  uint64_t weight;
};

/// By function called and by mutex. A mutex that only one side knows may have been renamed, so
/// those all count as one.
std::map<std::pair<std::string, std::string>, std::vector<Locked>> lockedCalls(
    const Comparison& comparison, const Map& map) {
  std::map<std::pair<std::string, std::string>, std::vector<Locked>> calls;
  const Locks& locks = comparison.locks;
  for (const ForeignCall& call : map.foreign)
    for (const auto [lock, weight] : llvm::zip(call.locks, call.weights)) {
      const bool stays = locks.base().hasMutexOf(lock) && locks.head().hasMutexOf(lock);
      if (call.allocates && locks.isGuarded(lock))
        calls[{call.api, stays ? mutexOf(lock) : ""}].push_back({&call, &lock, weight});
    }
  return calls;
}

uint64_t totalOf(const std::vector<Locked>& calls) {
  uint64_t total = 0;
  for (const Locked& one : calls) total = llvm::SaturatingAdd(total, one.weight);
  return total;
}

/// The new call above an old one; for a new one, the line that holds the lock.
Frame newSite(const Locked& grown, const std::vector<Locked>& before) {
  const ForeignCall& call = *grown.call;
  Frame own{call.at, call.function};
  const auto old =
      llvm::find_if(before, [&](const Locked& one) { return one.call->function == call.function; });
  const Location& taken = grown.lock->acquired;
  const auto follows = [&](const Frame& one) {
    return one.at.file == taken.file && taken < one.at;
  };
  if (old == before.end()) {
    const auto holder = llvm::find_if(call.callers, follows);
    return follows(own) || holder == call.callers.end() ? own : *holder;
  }
  for (const Frame& caller : llvm::reverse(call.callers))
    if (std::ranges::count(call.callers, caller.function, &Frame::function) >
        std::ranges::count(old->call->callers, caller.function, &Frame::function))
      return caller;
  return own;
}

Change changeOf(const Comparison& comparison, const std::vector<Locked>& before,
                const std::vector<Locked>& after) {
  std::vector<const Locked*> base(llvm::make_pointer_range(before).begin(),
                                  llvm::make_pointer_range(before).end());
  std::vector<const Locked*> head(llvm::make_pointer_range(after).begin(),
                                  llvm::make_pointer_range(after).end());
  cancelPairs(base, head, [](const Locked& a, const Locked& b) {
    return a.call->function == b.call->function && a.call->size == b.call->size &&
           b.weight <= a.weight;
  });
  const Locked& grown = head.empty() ? after.back() : *head.back();
  const ForeignCall& call = *grown.call;
  const bool added = after.size() > before.size();
  const std::string what =
      ticked(call.api) + (call.kind == ForeignKind::EntryCall ? ", which allocates,"
                          : call.size.empty()                 ? ""
                                                              : " of " + ticked(call.size));
  Change change{
      .kind = added ? ChangeKind::Added : ChangeKind::CountChanged,
      .message = (added ? "New call from Rust of " + what : "Rust calls " + what + " more often") +
                 " inside " + ticked(mutexOf(*grown.lock)) + ", in " + ticked(call.function) + ".",
      .site = newSite(grown, before),
      .lock = grown.lock->name};
  const NewComments comments(comparison);
  for (const Acceptance& comment : comparison.head.allowComments)
    for (const Location& at : {change.site.at, call.at})
      if (comment.at.file == at.file && comment.at.line == at.line && head.size() == 1 &&
          comments.cover(at))
        change.accepted = comment.reason;
  change.fails = change.accepted.empty();
  return change;
}

}  // namespace

void checkForeign(const Comparison& comparison, Verdict& verdict) {
  auto base = lockedCalls(comparison, comparison.base);
  for (const auto& [key, after] : lockedCalls(comparison, comparison.head))
    if (totalOf(after) > totalOf(base[key]))
      verdict.changes.push_back(changeOf(comparison, base[key], after));
}

}  // namespace vramscope::gate
