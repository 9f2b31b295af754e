#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace vramscope::gate {

/// What a project may have the gate fail on, besides allocations inside a lock.
enum class Limit : uint8_t {
  SizeGrowth,
  PeakGrowth,
  NewSync,
  NewPageableCopy,
  NewFinding,
  NewPerCall
};

inline constexpr auto kLimitNames = std::to_array<std::string_view>(
    {"size-growth", "peak-growth", "new-sync", "new-pageable-copy", "new-finding", "new-per-call"});

struct Policy {
  std::vector<std::string> locks;  ///< Guards or mutexes; empty for every lock.
  /// The names come from a profile, so a project may lack them on both sides.
  bool locksOptional = false;
  /// The names that the change's own config guards. They count only as new names of old locks.
  std::vector<std::string> proposedLocks;
  std::set<Limit> failOn;
  std::optional<uint64_t> budget;
  uint64_t headroom = 0;
  unsigned workers = 1;
};

}  // namespace vramscope::gate
