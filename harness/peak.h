#pragma once

#include <vector>

#include "harness/comparison.h"

namespace vramscope::harness {

/// The device peak and the pinned peak of the run, each against the map's. Memory of closed
/// libraries is left out; of several processes or cards, the fullest counts.
std::vector<PeakCheck> comparePeaks(const Map& map, const Trace& trace, const Matching& matching,
                                    const std::vector<EntryRun>& runs);

}  // namespace vramscope::harness
