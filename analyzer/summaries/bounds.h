#pragma once

// The most memory that a call may take, worked out from its code and the ranges of its numbers.

#include "analyzer/bound.h"
#include "analyzer/program/program.h"
#include "analyzer/span.h"

namespace vramscope {

class Ranges;
class Summaries;

struct CallBound {
  Bound device;
  Bound pinned;
  ir::NodeId unbounded = 0;  ///< The first allocation or loop whose size or count has no bound.
};

/// `ranges` are those of the call; null if it was too large for them.
CallBound boundOfCall(const Program& program, Summaries& summaries, FunctionId id,
                      const Ranges* ranges);

}  // namespace vramscope
