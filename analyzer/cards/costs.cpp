#include "analyzer/cards/costs.h"

#include <toml++/toml.h>

#include <algorithm>

#include "support/resources.h"

namespace vramscope::cards {
namespace {

/// Bytes and seconds.
using Curve = std::vector<std::pair<double, double>>;

const Curve& curveOf(Cost cost) {
  static const auto kCurves = [] {
    const toml::table table = toml::parse(resource("costs.toml"));
    std::array<Curve, kCostNames.size()> curves;
    for (size_t i = 0; i < curves.size(); ++i)
      for (const toml::node& time : *table["microseconds"][kCostNames[i]].as_array())
        curves[i].emplace_back(table["sizes"][curves[i].size()].value_or(0.0),
                               time.value_or(0.0) / 1e6);
    return curves;
  }();
  return kCurves[static_cast<size_t>(cost)];
}

double along(const Curve& curve, double bytes) {
  if (curve.size() == 1 || bytes <= curve.front().first) return curve.front().second;
  const auto above = std::find_if(curve.begin(), curve.end() - 1,
                                  [&](const auto& point) { return point.first >= bytes; });
  const auto [from, least] = *std::prev(above);
  const double slope = (above->second - least) / (above->first - from);
  return least + (bytes - from) * (bytes > above->first ? std::max(slope, 0.0) : slope);
}

}  // namespace

Cost allocationCost(Op op, Space space, bool pooled, bool poolHit) {
  if (op == Op::Pin) return Cost::Register;
  if (space == Space::Pinned) return Cost::HostAlloc;
  if (space == Space::Managed) return Cost::ManagedAlloc;
  if (!pooled) return Cost::Malloc;
  return poolHit ? Cost::PoolHit : Cost::PoolMiss;
}

Cost copyCost(bool down, bool pinned) {
  if (pinned) return down ? Cost::PinnedDownload : Cost::PinnedUpload;
  return down ? Cost::PageableDownload : Cost::PageableUpload;
}

CostModel::CostModel(std::span<const Timing> timings) {
  scales_.fill(1);
  for (const Timing& timing : timings)
    if (const auto* name = std::ranges::find(kCostNames, timing.call);
        name != kCostNames.end() && timing.modelNanoseconds != 0)
      scales_[name - kCostNames.begin()] = static_cast<double>(timing.measuredNanoseconds) /
                                           static_cast<double>(timing.modelNanoseconds);
}

double CostModel::seconds(Cost cost, uint64_t bytes, uint64_t count) const {
  if (count == 0) return 0;
  const auto times = static_cast<double>(count);
  return scales_[static_cast<size_t>(cost)] * times *
         along(curveOf(cost), static_cast<double>(bytes) / times);
}

std::vector<Timing> timingsOfBus(uint64_t bytesPerSecond) {
  constexpr uint64_t kSample = uint64_t{1} << 30U;
  const double measured = static_cast<double>(kSample) / static_cast<double>(bytesPerSecond);
  std::vector<Timing> timings;
  for (const bool down : {false, true}) {
    for (const bool pinned : {false, true}) {
      // Pageable memory is held back by the host too.
      const double model = CostModel().seconds(copyCost(down, pinned), kSample);
      if (pinned || measured > model)
        timings.push_back({std::string(nameOf(copyCost(down, pinned))),
                           static_cast<uint64_t>(measured * 1e9),
                           static_cast<uint64_t>(model * 1e9)});
    }
  }
  return timings;
}

}  // namespace vramscope::cards
