#pragma once

#include "analyzer/span.h"

namespace vramscope {

/// The most bytes that some code leaves allocated, and the most that it holds at one time. Both
/// are on top of what was there before, and Span::kOpen is no bound.
struct Bound {
  uint64_t net = 0;
  uint64_t peak = 0;

  Bound then(Bound next) const {
    return {llvm::SaturatingAdd(net, next.net),
            std::max(peak, llvm::SaturatingAdd(net, next.peak))};
  }
  Bound orElse(Bound other) const { return {std::max(net, other.net), std::max(peak, other.peak)}; }
  /// Turns that leave nothing need no count.
  Bound repeated(uint64_t turns) const {
    if (turns == 0) return {};
    const uint64_t earlier = turns == Span::kOpen ? turns : turns - 1;
    return {llvm::SaturatingMultiply(net, turns), llvm::SaturatingMultiplyAdd(net, earlier, peak)};
  }
  bool operator==(const Bound&) const = default;
};

}  // namespace vramscope
