#pragma once

// All that knows what the maps of earlier releases lack.

#include "analyzer/map.h"

namespace vramscope {

/// Fills in what an earlier release wrote in another way.
void migrate(Map& map, bool hasBounds);

/// Takes from `map` what the release that made `older` could not tell, so that the two can be
/// compared. Returns a sentence for the user, or nothing if both tell the same.
std::string reduceTo(const Map& older, Map& map);

}  // namespace vramscope
