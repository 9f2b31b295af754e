#pragma once

#include "analyzer/ir/unit.h"

namespace vramscope::ir {

/// Each unit has its own copy of a header's static functions. This makes them inline, with link
/// names that follow from their code, so that linking keeps one of those that are the same. One
/// that uses a variable of its own unit is like no other.
void shareHeaderFunctions(Unit& unit);

}  // namespace vramscope::ir
