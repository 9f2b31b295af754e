#pragma once

#include <vector>

#include "rust/side.h"

namespace vramscope::lint {

/// Compares what Rust declares with what the mapped code defines, and adds to the map the findings
/// and the structs that were compared.
void checkFfiLayout(const rust::Side& side, Map& map);

}  // namespace vramscope::lint
