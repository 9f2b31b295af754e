#pragma once

#include <map>

#include "rules/gate/comparison.h"

namespace vramscope::gate {

enum class Weakening : uint8_t {
  Condition,  ///< It happens where it did not.
  Turns,      ///< A loop around it has a higher bound.
  Unknown,    ///< Its condition has changed, and is too large to compare.
};
using Weakenings = std::map<const Event*, Weakening>;

/// The old allocations inside a guarded lock that happen more often for some inputs, whatever the
/// scenario. One that only takes the place of another that no longer happens is not among them.
Weakenings findWeakenings(const Comparison& comparison);

}  // namespace vramscope::gate
