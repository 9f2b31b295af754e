#pragma once

// The most memory that a call may take, worked out from its code and the ranges of its arguments.

#include "analyzer/bound.h"
#include "analyzer/summaries/summaries.h"

namespace vramscope {

struct CallBound {
  Bound device;
  Bound pinned;
  ir::NodeId unbounded = 0;  ///< The first allocation or loop whose size or count has no bound.
};

/// An argument that may be negative, or is no number, has the range from 0 to Span::kOpen.
CallBound boundOfCall(const Program& program, Summaries& summaries, FunctionId id,
                      llvm::ArrayRef<Span> arguments);

}  // namespace vramscope
