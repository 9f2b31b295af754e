#pragma once

// The time that a map's calls take, one after another; of cards that work side by side, the busiest
// counts. Kernels, and waits for them, are left out.

#include <array>
#include <vector>

#include "analyzer/cards/costs.h"
#include "analyzer/map.h"

namespace vramscope::plan {

enum class Work : uint8_t { Allocations, Pinning, Copies, Syncs };
inline constexpr auto kWorkNames =
    std::to_array<std::string_view>({"allocations", "pinning", "copies", "syncs"});

/// The occurrences of an event in one call of its entry: a later one, or the first if it has none
/// there. A release has one of these for each allocation that it undoes.
struct Priced {
  const Event* event = nullptr;
  const Event* source = nullptr;  ///< The allocation, for a release; else `event`.
  cards::Cost cost = cards::Cost::Sync;
  uint64_t count = 0;
  uint64_t bytes = 0;
  double seconds = 0;
  bool exact = true;  ///< Else the count or the bytes are only the least.
  bool inLock = false;
  bool recurs = true;  ///< It is no part of starting up.
};
/// With no `locks`, every lock counts.
std::vector<Priced> priceEvents(const Map& map, std::span<const Timing> timings,
                                const std::vector<std::string>& locks);

/// Of one call of each entry that works, once it has started up. A `main` is one call.
struct TimeSpent {
  using ByWork = std::array<double, kWorkNames.size()>;
  ByWork inLock{};
  ByWork perCall{};  ///< Inside and outside.
  bool exact = true;
};
TimeSpent timeSpent(const std::vector<Priced>& events);
double total(const TimeSpent::ByWork& seconds);

}  // namespace vramscope::plan
