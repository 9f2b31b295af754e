#pragma once

#include "analyzer/ir/unit.h"
#include "analyzer/map.h"

namespace vramscope {

/// Gives HIP's names to the calls in the files that only HIP's units read, and to what is said of
/// them.
void restoreHipNames(const ir::Units& units, Map& map);

}  // namespace vramscope
