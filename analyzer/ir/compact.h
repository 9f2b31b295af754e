#pragma once

#include "analyzer/ir/unit.h"

namespace vramscope::ir {

/// Drops the nodes that no function uses, and lets the instances of a template share those of
/// their expressions that are the same and have no effect. Within a function, nodes that were
/// distinct stay so.
void compact(Unit& unit);

}  // namespace vramscope::ir
