#pragma once

// The units of one file that is built in several ways.

#include <vector>

#include "analyzer/ir/unit.h"

namespace vramscope {

/// Drops each unit that has the code and the target of an earlier one, as when its macros are never
/// tested. Each further unit of a file gets local link names of its own.
void separateVariants(std::vector<ir::Unit>& units);

}  // namespace vramscope
