#pragma once

#include "analyzer/symbolic/term.h"

namespace vramscope {

/// The integers from `low` to `high`; none by default.
struct Interval {
  Wide low = 1;
  Wide high = 0;

  /// More than any 64 bits hold. It stands for floats, pointers and wider integers too.
  static Interval all();
  /// All values of a type.
  static Interval of(const ir::Type& type);

  bool operator==(const Interval&) const = default;
  bool isEmpty() const { return low > high; }
  bool includes(Interval other) const {
    return other.isEmpty() || (low <= other.low && other.high <= high);
  }
  Interval hull(Interval other) const;
  Interval meet(Interval other) const {
    return {std::max(low, other.low), std::min(high, other.high)};
  }

  /// What a conversion to `type` makes of these.
  Interval as(const ir::Type& type) const;
  /// The results of an operation in unbounded integers. A comparison gives 0, 1 or both.
  Interval apply(ir::Operator op, Interval right) const;
  /// Those for which a comparison with some of `right` has that result.
  Interval where(ir::Operator op, Interval right, bool holds) const;
};

}  // namespace vramscope
