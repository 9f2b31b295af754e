#pragma once

// What the compiler makes of an operation: the reference that terms are held against.

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/symbolic/term.h"

namespace vramscope::test {

inline constexpr auto kIntegers = std::to_array<Scalar>({{Scalar::Signed, 8},
                                                         {Scalar::Unsigned, 8},
                                                         {Scalar::Signed, 16},
                                                         {Scalar::Unsigned, 16},
                                                         kInt,
                                                         {Scalar::Unsigned, 32},
                                                         kLong,
                                                         kSize});
inline constexpr Scalar kFloat{Scalar::Float, 32};

inline constexpr std::array kArithmetic = {ir::Operator::Add,        ir::Operator::Subtract,
                                           ir::Operator::Multiply,   ir::Operator::Divide,
                                           ir::Operator::Remainder,  ir::Operator::ShiftLeft,
                                           ir::Operator::ShiftRight, ir::Operator::BitAnd,
                                           ir::Operator::BitOr,      ir::Operator::BitXor};
inline constexpr std::array kComparisons = {ir::Operator::Less,      ir::Operator::Greater,
                                            ir::Operator::LessEqual, ir::Operator::GreaterEqual,
                                            ir::Operator::Equal,     ir::Operator::NotEqual};

/// An integer, or nothing where C++ leaves the result undefined.
using Native = std::optional<Wide>;

/// `a op b` in the integer `type`; a comparison gives 0 or 1. Signed overflow wraps.
Native nativeBinary(ir::Operator op, Wide a, Wide b, Scalar type);
/// `static_cast` to an integer type or to bool.
Wide nativeCast(Wide value, Scalar type);

/// The values of an integer type at which arithmetic is likeliest to go wrong.
std::vector<Wide> edgeValues(Scalar type);

std::string spelling(ir::Operator op);

}  // namespace vramscope::test
