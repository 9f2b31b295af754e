#pragma once

#include "matchers/frontend.h"
#include "matchers/source_files.h"

namespace vramscope {

/// Parses and lowers one unit in this process, and notes what it read in `inputs`.
ir::Unit parseUnit(const UnitRequest& request, const FrontendOptions& options, InputFiles& inputs);

}  // namespace vramscope
