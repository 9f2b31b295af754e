#include "harness/timings.h"

#include <algorithm>
#include <cmath>
#include <map>

#include <utility>
#include "analyzer/cards/costs.h"

namespace vramscope::harness {
namespace {

using cards::Cost;

/// A copy of fewer bytes shows the wait for the work before it, and not the bus.
constexpr uint64_t kTellingCopy = uint64_t{1} << 20U;

struct Sample {
  double ratio;
  double model;
};

double secondsOf(const Call& call) { return static_cast<double>(call.duration) / 1e9; }

/// A trace does not say whether a pool had the memory; the time does.
bool isPoolHit(const Call& call) {
  const cards::CostModel model;
  return secondsOf(call) < std::sqrt(model.seconds(Cost::PoolHit, call.bytes) *
                                     model.seconds(Cost::PoolMiss, call.bytes)) *
                               2;
}

std::optional<Cost> costOfCopy(const Call& call) {
  const bool pinned = call.hostMemory == HostMemory::Pinned;
  if (call.hostMemory == HostMemory::None || call.actualDirection == Direction::HostToHost ||
      call.bytes < kTellingCopy || (call.isStreamOrdered() && pinned))
    return {};
  return cards::copyCost(call.actualDirection == Direction::DeviceToHost, pinned);
}

}  // namespace

std::vector<Timing> timingsOf(const Trace& trace) {
  const cards::CostModel model;
  std::map<Cost, std::vector<Sample>> samples;
  auto add = [&](Cost cost, uint64_t bytes, const Call& call) {
    const double expected = model.seconds(cost, bytes);
    samples[cost].push_back({secondsOf(call) / expected, expected});
  };
  std::map<std::pair<size_t, uint64_t>, std::pair<Cost, uint64_t>> live;
  std::map<size_t, bool> started;
  for (const Call& call : trace.calls) {
    if (call.result != 0 || call.duration == 0) continue;
    const bool first = !std::exchange(started[call.process], true);
    if (call.op == Op::Alloc || call.op == Op::Pin) {
      const Cost cost =
          cards::allocationCost(call.op, call.space, call.isStreamOrdered(), isPoolHit(call));
      live[{call.process, call.address}] = {cost, call.bytes};
      if (!first) add(cost, call.bytes, call);
    } else if (call.op == Op::Free || call.op == Op::Unpin) {
      const auto block = live.extract({call.process, call.address});
      // A pool is trimmed at a later sync, not in the call.
      if (block && block.mapped().first != Cost::PoolMiss &&
          call.isStreamOrdered() == (block.mapped().first == Cost::PoolHit))
        add(cards::releaseCost(block.mapped().first), block.mapped().second, call);
    } else if (const auto cost = call.op == Op::Copy ? costOfCopy(call) : std::nullopt) {
      add(*cost, call.bytes, call);
    }
  }

  std::vector<Timing> timings;
  for (auto& [cost, all] : samples) {
    std::ranges::sort(all, {}, &Sample::ratio);
    double total = 0;
    for (const Sample& one : all) total += one.model;
    double below = 0;
    const Sample& median = *std::find_if(all.begin(), all.end() - 1, [&](const Sample& one) {
      return (below += one.model) >= total / 2;
    });
    timings.push_back({std::string(nameOf(cost)), static_cast<uint64_t>(total * median.ratio * 1e9),
                       static_cast<uint64_t>(total * 1e9)});
  }
  return timings;
}

}  // namespace vramscope::harness
