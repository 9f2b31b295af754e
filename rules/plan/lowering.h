#pragma once

// The changes that lower the peak of device memory. docs/plan.md describes each kind.

#include <optional>
#include <vector>

#include "rules/budget.h"
#include "rules/plan/schedule.h"

namespace vramscope::plan {

/// A buffer that is live at the lowest peak, and has to stay as it is.
struct Left {
  const Event* event = nullptr;
  std::string reason;
};

struct Lowering {
  std::vector<Cut> steps;
  Peak lowest;         ///< After all the steps that add no copy.
  Amount floor;        ///< The most that is in use at one time.
  std::string reason;  ///< Why there are no steps; empty if they were looked for.
  std::vector<Left> left;
  bool fits = true;  ///< After the steps.
  Amount
      patchedPeak;  ///< Of the sources with the steps that are no mere advice, if that was asked.
};

/// Of the one entry that makes the peak; empty if there is no such entry, or the peak is not exact.
std::optional<Schedule> scheduleOf(const Map& map);

/// The map's peaks, with the device's brought down to so many bytes.
Peaks peaksAt(const Map& map, uint64_t bytes);

/// With a limit in `room`, it gives the cheapest steps with which the job fits. The map does not
/// know when the host changes what is uploaded, so a fill moves only for the `laterFills`, which
/// are buffers of the schedule. The result points into the map.
Lowering lowerPeak(const Map& map, const Room& room, llvm::ArrayRef<Cut> laterFills);

}  // namespace vramscope::plan
