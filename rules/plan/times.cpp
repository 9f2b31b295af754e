#include "rules/plan/times.h"

#include <llvm/ADT/StringMap.h>

#include <algorithm>
#include <map>
#include <numeric>

namespace vramscope::plan {
namespace {

using cards::Cost;

Work workOf(Cost cost) {
  if (cost < Cost::HostAlloc) return Work::Allocations;
  if (cost < Cost::PageableUpload) return Work::Pinning;
  return cost == Cost::Sync ? Work::Syncs : Work::Copies;
}

bool recurs(const Event& event) {
  return !event.errorPath && event.phase == Phase::PerCall && event.steadyCount != 0;
}

bool happensFirst(const Event& event) { return !event.errorPath && event.count != 0; }

std::optional<Cost> costOf(const Event& event) {
  if (event.op == Op::Alloc || event.op == Op::Pin)
    return cards::allocationCost(event.op, event.space, event.pooled, event.poolHit);
  if (event.op == Op::Sync) return Cost::Sync;
  if (event.op != Op::Copy || event.direction == Direction::HostToHost) return {};
  if (event.onCard || event.direction == Direction::DeviceToDevice) return Cost::CardCopy;
  return cards::copyCost(event.direction == Direction::DeviceToHost,
                         event.hostMemory == HostMemory::Pinned);
}

Priced amountOf(const Event& event, Cost cost) {
  Priced priced{.event = &event, .source = &event, .cost = cost, .recurs = recurs(event)};
  const Amount& count = priced.recurs ? event.steadyCount : event.count;
  const Bounds& bytes = priced.recurs ? event.steadyTotal : event.total;
  priced.bytes = bytes.atLeast;
  priced.count = count.value_or(bytes.atLeast /
                                std::max<uint64_t>(event.size.bytes.value_or(bytes.atLeast), 1));
  priced.exact = count && (event.op == Op::Sync || bytes.atMost == bytes.atLeast);
  return priced;
}

/// Of the cards on which an entry's threads work side by side, the one that takes longest.
using BusiestCards = std::map<std::pair<std::string, std::string>, unsigned>;

BusiestCards findBusiestCards(const Map& map, const cards::CostModel& model) {
  std::map<BusiestCards::key_type, std::map<unsigned, double>> seconds;
  for (const Event& event : map.events)
    if (const std::optional<Cost> cost = costOf(event); cost && recurs(event))
      for (const CardShare& share : event.sideBySide)
        seconds[{event.entry, event.program}][share.card] +=
            model.seconds(*cost, share.bytes, share.count);
  BusiestCards busiest;
  for (const auto& [entry, byCard] : seconds)
    busiest[entry] =
        std::ranges::max_element(byCard, {}, [](const auto& one) { return one.second; })->first;
  return busiest;
}

/// What the other cards do meanwhile adds no time.
void leaveOutOtherCards(Priced& priced, const BusiestCards& busiest) {
  const Event& event = *priced.event;
  const auto card = busiest.find({event.entry, event.program});
  if (!priced.recurs || card == busiest.end()) return;
  for (const CardShare& share : event.sideBySide) {
    if (share.card == card->second) continue;
    priced.count -= std::min(priced.count, share.count);
    priced.bytes -= std::min(priced.bytes, share.bytes);
  }
}

}  // namespace

std::vector<Priced> priceEvents(const Map& map, std::span<const Timing> timings,
                                const std::vector<std::string>& locks) {
  if (map.isForAmd) return {};
  const cards::CostModel model(timings);
  const Map guarding{.guardedLocks = locks};
  llvm::StringMap<const Event*> byId;
  for (const Event& event : map.events) byId[event.id] = &event;

  const BusiestCards busiest = findBusiestCards(map, model);
  std::vector<Priced> all;
  auto add = [&](Priced priced) {
    priced.seconds = model.seconds(priced.cost, priced.bytes, priced.count);
    priced.inLock = guardedLock(guarding, priced.event->locks) != nullptr;
    all.push_back(priced);
  };
  for (const Event& event : map.events) {
    const std::optional<Cost> cost = costOf(event);
    if (!cost || (!recurs(event) && !happensFirst(event))) continue;
    Priced priced = amountOf(event, *cost);
    leaveOutOtherCards(priced, busiest);
    add(priced);
    for (const std::string& id : event.freedBy) {
      priced.event = byId.lookup(id);
      if (priced.event == nullptr || !(priced.recurs ? recurs : happensFirst)(*priced.event))
        continue;
      priced.cost = cards::releaseCost(*cost);
      add(priced);
      break;
    }
  }
  return all;
}

TimeSpent timeSpent(const std::vector<Priced>& events) {
  TimeSpent time;
  for (const Priced& one : events) {
    if (!one.recurs) continue;
    const auto work = static_cast<size_t>(workOf(one.cost));
    time.perCall[work] += one.seconds;
    if (one.inLock) time.inLock[work] += one.seconds;
    time.exact &= one.exact;
  }
  return time;
}

double total(const TimeSpent::ByWork& seconds) {
  return std::accumulate(seconds.begin(), seconds.end(), 0.0);
}

}  // namespace vramscope::plan
