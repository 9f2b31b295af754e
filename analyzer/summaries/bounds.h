#pragma once

// The most memory that a call may take, worked out from its code and the ranges of its arguments.

#include "analyzer/bound.h"
#include "analyzer/program/program.h"
#include "analyzer/span.h"

namespace vramscope {

class Summaries;

/// A function and the ranges of its arguments, as a key.
struct CallWithRanges {
  CallWithRanges(FunctionId id, llvm::ArrayRef<Span> arguments) : id(id) {
    for (const Span range : arguments) ends.insert(ends.end(), {range.low, range.high});
  }
  auto operator<=>(const CallWithRanges&) const = default;

  FunctionId id;
  std::vector<uint64_t> ends;
};

struct CallBound {
  Bound device;
  Bound pinned;
  ir::NodeId unbounded = 0;  ///< The first allocation or loop whose size or count has no bound.
};

/// An argument that may be negative, or is no number, has the range from 0 to Span::kOpen.
CallBound boundOfCall(const Program& program, Summaries& summaries, FunctionId id,
                      llvm::ArrayRef<Span> arguments);

}  // namespace vramscope
