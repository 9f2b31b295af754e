#pragma once

// One cause makes one finding, which lists its other places.

#include <vector>

#include "analyzer/map.h"

namespace vramscope {

/// Joins the findings that share a rule, a level and a cause, and puts the surest first.
std::vector<Finding> foldByCause(std::vector<Finding> findings);

/// One finding for each place. Only the first of a cause has steps.
std::vector<Finding> unfold(const std::vector<Finding>& findings);

}  // namespace vramscope
