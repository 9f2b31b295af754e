#pragma once

#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <limits>

#include "analyzer/map.h"

namespace vramscope {

/// No memory is larger than this, so a bound above it is none.
inline constexpr int64_t kAddressSpace = int64_t{1} << 47;

/// What a size or a count lies between. Arithmetic saturates, and the greatest value is no bound.
struct Span {
  static constexpr uint64_t kOpen = std::numeric_limits<uint64_t>::max();

  uint64_t low = 0;
  uint64_t high = 0;

  static Span of(uint64_t exact) { return {exact, exact}; }
  bool isExact() const { return low == high && high != kOpen; }
  Amount exact() const { return isExact() ? Amount(low) : std::nullopt; }
  Bounds bounds() const { return {low, high != kOpen ? Amount(high) : std::nullopt}; }

  Span operator+(Span other) const {
    return {llvm::SaturatingAdd(low, other.low), llvm::SaturatingAdd(high, other.high)};
  }
  Span operator*(Span other) const {
    return {llvm::SaturatingMultiply(low, other.low), llvm::SaturatingMultiply(high, other.high)};
  }
  /// What is left when `other` is taken away; never below zero.
  Span operator-(Span other) const {
    return {low - std::min(low, other.high),
            high == kOpen ? kOpen : high - std::min(high, other.low)};
  }
  Span hull(Span other) const { return {std::min(low, other.low), std::max(high, other.high)}; }
};

}  // namespace vramscope
