#pragma once

#include "analyzer/ir/unit.h"

namespace vramscope::ir {

/// Whether the child at `index` of a node is run for its effects alone.
inline bool isStatement(const Node& parent, bool parentIsStatement, size_t index) {
  switch (parent.kind) {
    case Kind::Scope:
    case Kind::Sequence: return parentIsStatement || index + 1 < parent.childCount;
    case Kind::Select: return parentIsStatement && index > 0;
    case Kind::Loop: return index == 1 || index == 2;
    case Kind::Switch: return index == 1;
    case Kind::Try:
    case Kind::Handler: return true;
    default: return false;
  }
}

}  // namespace vramscope::ir
