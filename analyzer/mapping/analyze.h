#pragma once

#include <functional>
#include <span>

#include "analyzer/ir/unit.h"
#include "analyzer/map.h"
#include "analyzer/options.h"

namespace vramscope {

struct Evidence;

/// Looks at all that one entry can do, and returns what is wrong with it.
using Checker = std::function<std::vector<Finding>(const Evidence&)>;

/// Links the units into programs and interprets their entries. The units' errors become gaps of
/// kind Parse. The caller fills in `profile`, `unit`, `scenario`, `device` and `dependencies`.
/// Throws UserError for an unknown entry, a setting that its input cannot hold, or settings that
/// divide by zero.
Map analyze(const ir::Units& units, const AnalysisOptions& options, const Checker& checker);

}  // namespace vramscope
