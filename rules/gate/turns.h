#pragma once

#include <compare>
#include <cstdint>
#include <string>

#include "analyzer/map.h"

namespace vramscope::gate {

/// How often the loops around an event turn, as far as that can be told without values and
/// without names: `cards * rows * 2` has two open factors and the constant 2. One more open factor
/// outweighs any constant.
struct Turns {
  unsigned openFactors = 0;
  uint64_t constant = 1;
  auto operator<=>(const Turns&) const = default;
};

Turns turnsOf(const Event& event);
/// Of a formula like Event::countExpr.
Turns turnsOf(const std::string& countExpr);

}  // namespace vramscope::gate
