// Inside a guarded lock of another language, the change may not add a call that allocates, nor come
// to an old one more often.

#include <llvm/ADT/STLExtras.h>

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
                const Locked& grown, bool added, const std::optional<Witness>& witness) {
  const ForeignCall& call = *grown.call;
  const std::string what =
      ticked(call.api) + (call.kind == ForeignKind::EntryCall ? ", which allocates,"
                          : call.size.empty()                 ? ""
                                                              : " of " + ticked(call.size));
  Change change{
      .kind = added ? ChangeKind::Added : ChangeKind::CountChanged,
      .message = (added ? "New call from Rust of " + what : "Rust calls " + what + " more often") +
                 " inside " + ticked(mutexOf(*grown.lock)) + ", in " + ticked(call.function) + ".",
      .site = newSite(grown, before),
      .witness = witness,
      .lock = grown.lock->name};
  if (witness && witness->deciding != 0) change.message += " Calls: " + describe(*witness) + ".";
  const NewComments comments(comparison);
  for (const Acceptance& comment : comparison.head.allowComments)
    for (const Location& at : {change.site.at, call.at})
      if (comment.at.file == at.file && comment.at.line == at.line && comments.cover(at))
        change.accepted = comment.reason;
  change.fails = change.accepted.empty();
  return change;
}

void compareCalls(const Comparison& comparison, const std::vector<Locked>& before,
                  const std::vector<Locked>& after, Verdict& verdict) {
  BySide<std::vector<Item>> items;
  for (const auto [side, calls] : {std::pair(kBase, &before), {kHead, &after}})
    for (const Locked& one : *calls)
      items[side].push_back({.times = one.lock->times, .count = one.weight});
  // A call's twin is in the same function, or else it is any that is left.
  std::vector<bool> taken(before.size());
  for (const bool sameFunction : {true, false})
    for (auto [item, now] : llvm::zip(items[kHead], after))
      for (size_t i = 0; i < before.size() && !item.twin; ++i)
        if (!taken[i] && (!sameFunction || (before[i].call->function == now.call->function &&
                                            before[i].call->size == now.call->size))) {
          taken[i] = true;
          item.twin = i;
        }
  if (!before.empty() && !before.front().lock->times.empty())
    for (Item& item : llvm::concat<Item>(items[kBase], items[kHead])) item.count.reset();
  comparison.prover.setEntries(nullptr, nullptr);
  for (const auto [item, now, growth] :
       llvm::zip(items[kHead], after, comparison.prover.findGrowth(items))) {
    if (!growth) continue;
    // More routes, or more loops on them, are more for certain.
    const bool isCertain = growth->witness || !item.twin || now.weight > before[*item.twin].weight;
    Change change = changeOf(comparison, before, now, !item.twin, growth->witness);
    if (isCertain || !change.accepted.empty())
      verdict.changes.push_back(std::move(change));
    else
      verdict.doubts.push_back({now.call->at, "Rust may call " + ticked(now.call->api) +
                                                  " more often inside " +
                                                  ticked(mutexOf(*now.lock)) +
                                                  ": the two revisions could not be compared on " +
                                                  growth->obstacle + "."});
  }
}

void checkSetUps(const Comparison& comparison, Verdict& verdict) {
  const auto repeated = [](const Map& map) {
    std::vector<const ForeignCall*> calls;
    for (const ForeignCall& call : map.foreign)
      if (call.repeatsSetUp) calls.push_back(&call);
    return calls;
  };
  std::vector<const ForeignCall*> base = repeated(comparison.base);
  std::vector<const ForeignCall*> head = repeated(comparison.head);
  cancelPairs(base, head,
              [](const ForeignCall& a, const ForeignCall& b) { return a.api == b.api; });
  const NewComments comments(comparison);
  for (const ForeignCall* call : head)
    verdict.changes.push_back({.kind = ChangeKind::PhaseChanged,
                               .fails = !comments.cover(call->at),
                               .message = "Rust now calls the set-up entry " + ticked(call->api) +
                                          ", which allocates, for each " + comparison.head.unit +
                                          ".",
                               .site = {call->at, call->function}});
}

}  // namespace

void checkForeign(const Comparison& comparison, Verdict& verdict) {
  auto base = lockedCalls(comparison, comparison.base);
  for (const auto& [key, after] : lockedCalls(comparison, comparison.head))
    compareCalls(comparison, base[key], after, verdict);
  checkSetUps(comparison, verdict);
}

}  // namespace vramscope::gate
