// The calls that threads make on several cards at one time, whose times do not add up.

#include "analyzer/mapping/holdings.h"

namespace vramscope {
namespace {

/// A thread of the last call, with the one card that it works on.
struct Lane {
  std::set<std::optional<unsigned>> cards;
  llvm::SmallDenseSet<Value> mutexes;  ///< That it holds while it calls CUDA.
};

bool overlap(const Thread& a, const Thread& b) {
  const auto end = [](const Thread& one) {
    return one.joins.empty() ? ~0U : one.joins.front().time;
  };
  return a.start.time < end(b) && b.start.time < end(a);
}

}  // namespace

void findSideBySide(const EntryRuns& runs, Map& map) {
  const Run& count = runs.count;
  const History& history = count.history;
  const auto cardOf = [&](const Occurrence& one) {
    return numberOf(count.terms.resolve(one.device, one.when)->bare);
  };
  const auto counts = [&](const Occurrence& one) {
    return one.thread != 0 && one.call == history.calls.size() - 1 && one.isListed() &&
           chanceOf(count, one) == Chance::Always;
  };
  std::map<ThreadId, Lane> lanes;
  for (const Occurrence& one : llvm::make_filter_range(history.occurrences, counts))
    lanes[one.thread].cards.insert(cardOf(one));
  std::erase_if(lanes, [&](const auto& lane) {
    return lane.second.cards.size() != 1 || !*lane.second.cards.begin();
  });
  if (lanes.size() < 2) return;
  for (const Hold& hold : history.holds)
    if (const auto lane = lanes.find(hold.thread);
        lane != lanes.end() && !hold.shared && !hold.signalling &&
        llvm::any_of(history.occurrences, [&](const Occurrence& one) {
          return one.thread == hold.thread && one.isListed() && !hold.heldAt(one.time).isFalse();
        }))
      lane->second.mutexes.insert(hold.mutex);
  // Only if all lanes on different cards can run at once does the busiest one set the time.
  for (const auto& [id, lane] : lanes)
    for (const auto& [otherId, other] : lanes)
      if (lane.cards != other.cards &&
          (!overlap(history.threads[id], history.threads[otherId]) ||
           llvm::any_of(lane.mutexes, [&](Value mutex) { return other.mutexes.contains(mutex); })))
        return;
  if (llvm::all_equal(llvm::map_range(lanes, [](const auto& one) { return one.second.cards; })))
    return;

  for (const Group& group : runs.groups) {
    std::map<unsigned, CardShare> shares;
    for (const Occurrence* one : group.count) {
      if (!counts(*one) || !lanes.contains(one->thread)) continue;
      const unsigned card = cardOf(*one).value_or(0);
      const Span times = timesOf(count, *one);
      CardShare& share = shares.try_emplace(card, CardShare{card}).first->second;
      share.count = llvm::SaturatingAdd(share.count, times.low);
      if (one->size != nullptr)
        share.bytes =
            llvm::SaturatingAdd(share.bytes, (times * spanOf(count, one->size, one->when)).low);
    }
    for (const auto& [card, share] : shares) map.events[group.event].sideBySide.push_back(share);
  }
}

}  // namespace vramscope
