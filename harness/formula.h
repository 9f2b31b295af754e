#pragma once

// Evaluating a formula as the map prints it. `confirm` has the map and not the sources, so this is
// how a card's properties reach the sizes that the map left open.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace vramscope::harness {

/// Names as formulas spell them. An empty value is a name that is not known.
using Bindings = std::map<std::string, std::optional<int64_t>>;

/// The value of an integer formula. Printed formulas do not show their types, so nothing is
/// returned where the type would decide: a negative difference, an overflow, floating point.
std::optional<int64_t> evaluateFormula(std::string_view formula, const Bindings& names);

}  // namespace vramscope::harness
