#pragma once

#include <vector>

#include "rust/side.h"

namespace vramscope::lint {

/// Compares what Rust declares with what the mapped code defines.
std::vector<Finding> checkFfiLayout(const rust::Side& side);

}  // namespace vramscope::lint
