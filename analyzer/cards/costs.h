#pragma once

// How long CUDA's calls take, by data/costs.toml or by a trace.

#include <array>
#include <span>
#include <string_view>

#include "analyzer/map.h"

namespace vramscope::cards {

enum class Cost : uint8_t {
  Malloc,
  Free,
  ManagedAlloc,
  ManagedFree,
  PoolMiss,
  PoolTrim,  ///< A free to a pool that gives the memory back.
  PoolHit,
  PoolFree,
  HostAlloc,
  HostFree,
  Register,
  Unregister,
  PageableUpload,
  PageableDownload,
  PinnedUpload,
  PinnedDownload,
  CardCopy,
  Sync,  ///< With nothing to wait for.
};
inline constexpr auto kCostNames = std::to_array<std::string_view>(
    {"malloc", "free", "managed_alloc", "managed_free", "pool_miss", "pool_trim", "pool_hit",
     "pool_free", "host_alloc", "host_free", "register", "unregister", "pageable_upload",
     "pageable_download", "pinned_upload", "pinned_download", "card_copy", "sync"});
constexpr std::string_view nameOf(Cost cost) { return kCostNames[static_cast<size_t>(cost)]; }

Cost allocationCost(Op op, Space space, bool pooled, bool poolHit);
/// Of the call that undoes an allocation or a pinning.
constexpr Cost releaseCost(Cost allocation) {
  return static_cast<Cost>(static_cast<int>(allocation) + 1);
}
Cost copyCost(bool down, bool pinned);

class CostModel {
 public:
  /// Each timing scales the built-in figures of its call. Of two for one call, the later holds.
  explicit CostModel(std::span<const Timing> timings = {});

  /// For `count` calls with `bytes` in all.
  double seconds(Cost cost, uint64_t bytes, uint64_t count = 1) const;

 private:
  std::array<double, kCostNames.size()> scales_;
};

/// The timings of a bus that carries so many bytes a second.
std::vector<Timing> timingsOfBus(uint64_t bytesPerSecond);

}  // namespace vramscope::cards
