#include "tests/symbolic/native.h"

#include <cstdint>
#include <limits>

namespace vramscope::test {
namespace {

using ir::Operator;

/// Calls `action` with a zero of the C++ type that `type` describes.
template <class Action>
auto withType(Scalar type, Action action) {
  const bool isSigned = type.kind == Scalar::Signed;
  switch (type.bits) {
    case 8: return isSigned ? action(int8_t{}) : action(uint8_t{});
    case 16: return isSigned ? action(int16_t{}) : action(uint16_t{});
    case 32: return isSigned ? action(int32_t{}) : action(uint32_t{});
    default: return isSigned ? action(int64_t{}) : action(uint64_t{});
  }
}

template <class T>
Native compute(Operator op, T a, Wide right) {
  const auto b = static_cast<T>(right);
  const bool divides =
      b != 0 && (right != -1 || sizeof(T) < sizeof(int) || a != std::numeric_limits<T>::min());
  const bool shifts = right >= 0 && right < Wide{8} * sizeof(+a);
  T result = 0;
  switch (op) {
    case Operator::Add: __builtin_add_overflow(a, b, &result); return result;
    case Operator::Subtract: __builtin_sub_overflow(a, b, &result); return result;
    case Operator::Multiply: __builtin_mul_overflow(a, b, &result); return result;
    case Operator::Divide: return divides ? Native(static_cast<T>(a / b)) : std::nullopt;
    case Operator::Remainder: return divides ? Native(static_cast<T>(a % b)) : std::nullopt;
    case Operator::ShiftLeft: return shifts ? Native(static_cast<T>(a << b)) : std::nullopt;
    case Operator::ShiftRight: return shifts ? Native(static_cast<T>(a >> b)) : std::nullopt;
    case Operator::BitAnd: return static_cast<T>(a & b);
    case Operator::BitOr: return static_cast<T>(a | b);
    case Operator::BitXor: return static_cast<T>(a ^ b);
    case Operator::Less: return a < b;
    case Operator::Greater: return a > b;
    case Operator::LessEqual: return a <= b;
    case Operator::GreaterEqual: return a >= b;
    case Operator::Equal: return a == b;
    case Operator::NotEqual: return a != b;
  }
  return std::nullopt;
}

}  // namespace

Native nativeBinary(Operator op, Wide a, Wide b, Scalar type) {
  if (type == kBool) type = kInt;
  return withType(type, [&]<class T>(T) { return compute(op, static_cast<T>(a), b); });
}

Wide nativeCast(Wide value, Scalar type) {
  if (type == kBool) return value != 0 ? 1 : 0;
  return withType(type, [&]<class T>(T) { return Wide{static_cast<T>(value)}; });
}

std::vector<Wide> edgeValues(Scalar type) {
  const Wide half = Wide{1} << (type.bits - 1);
  std::vector<Wide> values = {0, 1, 2, 3, 7, type.bits - 1, 100, -1, -2, -7};
  values.insert(values.end(), {half / 2, half - 1, half, half + 1, Wide{1} << (type.bits / 2)});
  for (Wide& value : values) value = nativeCast(value, type);
  return values;
}

std::string spelling(Operator op) {
  switch (op) {
    case Operator::Add: return " + ";
    case Operator::Subtract: return " - ";
    case Operator::Multiply: return " * ";
    case Operator::Divide: return " / ";
    case Operator::Remainder: return " % ";
    case Operator::ShiftLeft: return " << ";
    case Operator::ShiftRight: return " >> ";
    case Operator::BitAnd: return " & ";
    case Operator::BitOr: return " | ";
    case Operator::BitXor: return " ^ ";
    case Operator::Less: return " < ";
    case Operator::Greater: return " > ";
    case Operator::LessEqual: return " <= ";
    case Operator::GreaterEqual: return " >= ";
    case Operator::Equal: return " == ";
    case Operator::NotEqual: return " != ";
  }
  return "";
}

}  // namespace vramscope::test
