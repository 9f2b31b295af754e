#pragma once

// The changes that lower the peak of device memory. docs/plan.md describes each kind.

#include <array>
#include <vector>

#include "rules/budget.h"

namespace vramscope::plan {

enum class Saving : uint8_t { Drop, FreeEarlier, AllocateLater, FreeBeforeReplacing };
constexpr std::string_view nameOf(Saving saving) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"drop", "free-earlier", "allocate-later", "free-before-replacing"});
  return kNames[static_cast<size_t>(saving)];
}

struct Cut {
  Saving kind = Saving::Drop;
  const Event* event = nullptr;
  uint64_t bytes = 0;  ///< Of its largest block.
  uint64_t peak = 0;   ///< After it, with the steps before it.
};

struct Lowering {
  std::vector<Cut> steps;
  Peak lowest;         ///< The most that is in use at one time.
  std::string reason;  ///< Why there are no steps; empty if they were looked for.
  /// Allocations that are live at the lowest peak, and were left as they are since their uses are
  /// not all known or a rule has found fault with them.
  std::vector<const Event*> unknown;
  bool fits = true;  ///< After the steps.
};

/// With a limit in `room`, it stops once the job fits. The result points into the map.
Lowering lowerPeak(const Map& map, const Room& room);

}  // namespace vramscope::plan
