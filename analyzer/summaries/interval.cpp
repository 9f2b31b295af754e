#include "analyzer/summaries/interval.h"

#include <bit>

namespace vramscope {
namespace {

using ir::Operator;

constexpr Wide kHuge = Wide{1} << 100;

Interval product(Interval a, Interval b) {
  Interval result;
  for (const Wide left : {a.low, a.high})
    for (const Wide right : {b.low, b.high}) {
      Wide one = 0;
      if (__builtin_mul_overflow(left, right, &one)) return Interval::all();
      result = result.hull({one, one});
    }
  return result;
}

Operator opposite(Operator op) {
  switch (op) {
    case Operator::Less: return Operator::GreaterEqual;
    case Operator::Greater: return Operator::LessEqual;
    case Operator::LessEqual: return Operator::Greater;
    case Operator::GreaterEqual: return Operator::Less;
    case Operator::Equal: return Operator::NotEqual;
    default: return Operator::Equal;
  }
}

}  // namespace

Interval Interval::all() { return {-kHuge, kHuge}; }

Interval Interval::of(const ir::Type& type) {
  if (!type.isNumber() || type.kind == ir::TypeKind::Float || type.size > sizeof(uint64_t))
    return all();
  return {Scalar::of(type).min(), Scalar::of(type).max()};
}

Interval Interval::hull(Interval other) const {
  if (isEmpty() || other.isEmpty()) return isEmpty() ? other : *this;
  return {std::min(low, other.low), std::max(high, other.high)};
}

Interval Interval::as(const ir::Type& type) const {
  if (type.kind == ir::TypeKind::Bool) return apply(Operator::NotEqual, {0, 0});
  const Interval whole = of(type);
  if (whole == all()) return whole;
  if (whole.includes(*this)) return *this;
  return low == high ? Interval{Scalar::of(type).wrap(low), Scalar::of(type).wrap(low)} : whole;
}

Interval Interval::apply(Operator op, Interval right) const {
  if (isEmpty() || right.isEmpty()) return {};
  if (isComparison(op))
    return {where(op, right, false).isEmpty() ? 1 : 0, where(op, right, true).isEmpty() ? 0 : 1};
  if (op == Operator::Add) return {low + right.low, high + right.high};
  if (op == Operator::Subtract) return {low - right.high, high - right.low};
  if (op == Operator::Multiply) return product(*this, right);
  if (right.low < 0) return all();
  if (op == Operator::BitAnd) return {0, low < 0 ? right.high : std::min(high, right.high)};
  if (op == Operator::Remainder && right.high > 0) {
    if (low >= 0 && high < right.low) return *this;
    if (low == high && right.low == right.high) return {low % right.low, low % right.low};
    return {low < 0 ? 1 - right.high : 0, std::clamp<Wide>(high, 0, right.high - 1)};
  }
  if (low < 0) return all();
  const bool isShift = right.high < kSize.bits;
  switch (op) {
    case Operator::Divide:
      return {low / std::max<Wide>(right.high, 1), high / std::max<Wide>(right.low, 1)};
    case Operator::ShiftLeft:
      return isShift ? product(*this, {Wide{1} << right.low, Wide{1} << right.high}) : all();
    case Operator::ShiftRight:
      return {isShift ? low >> right.high : 0, isShift ? high >> right.low : high};
    case Operator::BitOr:
    case Operator::BitXor:
      return {0, (Wide{1} << std::bit_width(static_cast<uint64_t>(high | right.high))) - 1};
    default: return all();
  }
}

Interval Interval::where(Operator op, Interval right, bool holds) const {
  switch (holds ? op : opposite(op)) {
    case Operator::Less: return meet({low, right.high - 1});
    case Operator::LessEqual: return meet({low, right.high});
    case Operator::Greater: return meet({right.low + 1, high});
    case Operator::GreaterEqual: return meet({right.low, high});
    case Operator::Equal: return meet(right);
    default:
      if (right.low != right.high) return *this;
      return {low + (low == right.low ? 1 : 0), high - (high == right.low ? 1 : 0)};
  }
}

}  // namespace vramscope
