// C++ arithmetic on terms: folding, simplification and bounds.

#include <cmath>
#include <numeric>

#include "analyzer/symbolic/terms.h"

namespace vramscope {
namespace {

using ir::Operator;

/// A pointer keeps so many alternatives within one object apart.
constexpr size_t kMaxOffsets = 8;

bool hasConstantLeaves(Value term, uint32_t maxWeight) {
  if (term->form != Form::Choice) return term->isKnown();
  return term->weight <= maxWeight && hasConstantLeaves(term->a, maxWeight) &&
         hasConstantLeaves(term->b, maxWeight);
}

bool isCommutative(Operator op) {
  return op == Operator::Add || op == Operator::Multiply || op == Operator::BitAnd ||
         op == Operator::BitOr || op == Operator::BitXor;
}

bool is(Value term, Wide number) { return term->isConstant() && term->number() == number; }

Wide fold(Operator op, Wide a, Wide b, Scalar type) {
  switch (op) {
    case Operator::Add: return a + b;
    case Operator::Subtract: return a - b;
    case Operator::Multiply: return static_cast<uint64_t>(a) * static_cast<uint64_t>(b);
    case Operator::Divide: return a / b;
    case Operator::Remainder: return a % b;
    case Operator::ShiftLeft: return static_cast<uint64_t>(a) << (b & (type.bits > 32 ? 63 : 31));
    case Operator::ShiftRight: return a >> (b & (type.bits > 32 ? 63 : 31));
    case Operator::BitAnd: return a & b;
    case Operator::BitOr: return a | b;
    default: return a ^ b;
  }
}

template <std::floating_point Real>
Real fold(Operator op, Real a, Real b) {
  switch (op) {
    case Operator::Add: return a + b;
    case Operator::Subtract: return a - b;
    case Operator::Multiply: return a * b;
    default: return a / b;
  }
}

using Bounds = std::pair<Wide, Wide>;

/// Bounds of the mathematical result, where they are easy to give.
std::optional<Bounds> exactBounds(Operator op, Value a, Value b) {
  constexpr Wide kSmall = Wide{1} << 62;
  const bool positive = a->low >= 0 && b->low >= 0;
  const bool shift = positive && b->high < 62;
  switch (op) {
    case Operator::Add: return Bounds{a->low + b->low, a->high + b->high};
    case Operator::Subtract: return Bounds{a->low - b->high, a->high - b->low};
    case Operator::Multiply: {
      if (std::max({-a->low, a->high, -b->low, b->high}) > kSmall) return std::nullopt;
      return std::minmax({a->low * b->low, a->low * b->high, a->high * b->low, a->high * b->high});
    }
    case Operator::Divide:
      if (!positive || b->high == 0) return std::nullopt;
      return Bounds{a->low / b->high, a->high / std::max<Wide>(b->low, 1)};
    case Operator::Remainder:
      if (!positive || b->high == 0) return std::nullopt;
      return Bounds{0, std::min(a->high, b->high - 1)};
    case Operator::ShiftLeft:
      return shift ? std::optional(Bounds{a->low << b->low, a->high << b->high}) : std::nullopt;
    case Operator::ShiftRight:
      if (a->low < 0) return std::nullopt;
      return shift ? Bounds{a->low >> b->high, a->high >> b->low} : Bounds{0, a->high};
    case Operator::BitAnd:
      if (b->low < 0) return std::nullopt;
      return Bounds{0, a->low >= 0 ? std::min(a->high, b->high) : b->high};
    case Operator::BitOr:
      if (!positive) return std::nullopt;
      return Bounds{std::max(a->low, b->low), std::min(a->high + b->high, a->type.max())};
    default: return positive ? std::optional(Bounds{0, a->high + b->high}) : std::nullopt;
  }
}

bool fits(Bounds bounds, Scalar type) {
  return type.kind != Scalar::Float && type.min() <= bounds.first && bounds.second <= type.max();
}

}  // namespace

Value withoutWidening(Value term) {
  term = term->bare;
  while (term->form == Form::Cast && term->a->type.kind != Scalar::Float &&
         fits({term->a->low, term->a->high}, term->type))
    term = term->a;
  return term;
}

uint64_t Terms::multipleOf(Value term) {
  term = term->bare;
  if (term->isConstant()) return static_cast<uint64_t>(std::abs(term->value));
  if (term->weight > 256 || term->type.kind == Scalar::Float) return 1;
  if (term->form == Form::Cast) return multipleOf(term->a);
  if (term->form == Form::Choice) return std::gcd(multipleOf(term->a), multipleOf(term->b));
  if (term->form != Form::Binary) return 1;
  if (term->op == Operator::Multiply) return multipleOf(term->a) * multipleOf(term->b);
  if (term->op == Operator::ShiftLeft && term->b->isConstant())
    return multipleOf(term->a) << (term->b->number() & 63);
  return isAdditive(term->op) ? std::gcd(multipleOf(term->a), multipleOf(term->b)) : 1;
}

std::pair<Wide, Wide> Terms::boundsOf(Value term, Cond care, int depth) {
  constexpr int kMaxDepth = 10;
  term = term->bare;
  Bounds bounds{term->low, term->high};
  if (term->isConstant() || term->type.kind == Scalar::Float || depth > kMaxDepth) return bounds;
  auto part = [&](Value operand, Cond within) { return boundsOf(operand, within, depth + 1); };
  std::optional<Bounds> own;
  if (term->form == Form::Choice && !term->a->isMarker() && !term->b->isMarker()) {
    const Cond first = care & term->when;
    const Cond second = care & ~term->when;
    const Bounds a = first.isFalse() ? part(term->b, second) : part(term->a, first);
    const Bounds b = first.isFalse() || second.isFalse() ? a : part(term->b, second);
    own = Bounds{std::min(a.first, b.first), std::max(a.second, b.second)};
  } else if (term->form == Form::Cast && term->a->type.kind != Scalar::Float) {
    own = part(term->a, care);
  } else if (term->form == Form::Binary) {
    std::array operands = {*term->a, *term->b};
    for (Term& operand : operands) std::tie(operand.low, operand.high) = part(operand.bare, care);
    own = exactBounds(term->op, &operands[0], &operands[1]);
  }
  if (own && fits(*own, term->type))
    bounds = {std::max(bounds.first, own->first), std::min(bounds.second, own->second)};
  const auto known = thresholds_.find(term);
  for (const AtomId id : known != thresholds_.end() ? llvm::ArrayRef(known->second.atoms)
                                                    : llvm::ArrayRef<AtomId>()) {
    const Wide constant = atoms_[id].right->number();
    if (care.implies(logic_.atom(id)))
      bounds = atoms_[id].op == Operator::Equal
                   ? Bounds{constant, constant}
                   : Bounds{bounds.first, std::min(bounds.second, constant - 1)};
    else if (atoms_[id].op == Operator::Less && care.excludes(logic_.atom(id)))
      bounds.first = std::max(bounds.first, constant);
  }
  return bounds.first <= bounds.second ? bounds : Bounds{term->low, term->high};
}

Value Terms::mapChoice(Value term, llvm::function_ref<Value(Value)> leaf) {
  if (term->form != Form::Choice) return leaf(term);
  Rewritten done;
  const std::function<Value(Value)> visit = [&](Value part) {
    if (const Value known = done.lookup(part)) return known;
    const Value mapped = part->form == Form::Choice
                             ? choice(part->when, visit(part->a), visit(part->b))
                             : leaf(part);
    return done[part] = mapped;
  };
  return visit(term);
}

Value Terms::binary(Operator op, Value a, Value b, Scalar type) {
  const uint32_t narrowing = op == Operator::Remainder ? 0 : std::max(a->narrowing, b->narrowing);
  const Value bare = bareBinary(op, a->bare, b->bare, type);
  if (bare->isKnown() || bare->points || bare->form == Form::Undefined ||
      (a == a->bare && b == b->bare))
    return withNarrowing(bare, narrowing);
  if (bare == a->bare) return a;
  if (bare == b->bare) return b;
  if (op == Operator::Subtract && a->form == Form::Binary && bare == a->b->bare) return a->b;
  // `(n + 32) - 1` reads better as `n + 31`.
  if (a->form == Form::Binary && a->b->isConstant() && b->isConstant() &&
      bare->form == Form::Binary && bare->a == a->a->bare)
    return binary(bare->op, a->a, withNarrowing(bare->b, narrowing), type);
  return show({.form = Form::Binary, .op = op, .narrowing = narrowing, .a = a, .b = b}, bare);
}

Value Terms::bareBinary(Operator op, Value a, Value b, Scalar type) {
  if (type.kind == Scalar::Float && a->isKnown() && b->isKnown())
    if (const double result = fold(op, a->real(), b->real());
        type != kLongDouble || result == fold<long double>(op, a->real(), b->real()))
      return real(result, type);
  if ((op == Operator::Divide || op == Operator::Remainder) && is(b, 0))
    return marker(Form::Undefined);
  if (a->isConstant() && b->isConstant())
    return constant(fold(op, a->number(), b->number(), type), type);
  if (op == Operator::Add && b->points && !a->points) std::swap(a, b);
  if (isAdditive(op) && a->points && !b->points)
    return advance(a, cast(b, kLong), op == Operator::Add ? 1 : -1);
  if (op == Operator::Subtract && a->points)
    if (const Value apart = distance(a, b, 1)) return bareCast(apart->bare, type);
  if ((a->form == Form::Choice || b->form == Form::Choice) && hasConstantLeaves(a, foldedWeight_) &&
      hasConstantLeaves(b, foldedWeight_) && a->weight * b->weight <= foldedWeight_)
    return mapChoice(a, [&](Value left) {
      return mapChoice(b, [&](Value right) { return bareBinary(op, left, right, type); });
    });
  if (type.kind == Scalar::Float)
    return intern({.form = Form::Binary, .type = type, .op = op, .a = a, .b = b});

  if (isCommutative(op) && a->isConstant()) std::swap(a, b);
  if (const Value simpler = identity(op, a, b, type)) return simpler;
  Bounds bounds = exactBounds(op, a, b).value_or(Bounds{type.min(), type.max()});
  if (!fits(bounds, type)) bounds = {type.min(), type.max()};
  if (bounds.first == bounds.second) return constant(bounds.first, type);
  return intern({.form = Form::Binary,
                 .type = type,
                 .op = op,
                 .a = a,
                 .b = b,
                 .low = bounds.first,
                 .high = bounds.second});
}

/// Applies the laws that hold in modular arithmetic; null when none does.
Value Terms::identity(Operator op, Value a, Value b, Scalar type) {
  auto isA = [&](Operator wanted) { return a->form == Form::Binary && a->op == wanted; };
  const bool scales = op == Operator::Multiply || op == Operator::Divide;
  if (is(b, 0)) return op == Operator::Multiply || op == Operator::BitAnd ? constant(0, type) : a;
  if (is(b, 1) && (scales || op == Operator::Remainder)) return scales ? a : constant(0, type);
  if (is(a, 0) && op != Operator::Subtract) return a;
  if (op == Operator::Subtract && a == b) return constant(0, type);
  if (op == Operator::Subtract && isA(Operator::Add) && (a->a == b || a->b == b))
    return a->a == b ? a->b : a->a;
  if (op == Operator::Subtract && b->form == Form::Binary && b->op == Operator::Subtract &&
      b->a == a)
    return b->b;
  if (!b->isConstant()) return nullptr;

  // Bits that are set and cleared one by one come to the form `(x & kept) | set`.
  if (const bool withConstant = a->form == Form::Binary && a->b->isConstant();
      withConstant && op == Operator::BitAnd && isA(Operator::BitOr))
    return bareBinary(Operator::BitOr, bareBinary(op, a->a, b, type), bareBinary(op, a->b, b, type),
                      type);
  else if (withConstant && op == Operator::BitOr && isA(Operator::BitAnd) &&
           (a->b->number() & b->number()) != 0)
    return bareBinary(
        op, bareBinary(a->op, a->a, constant(~b->number() & a->b->number(), type), type), b, type);
  if (op == Operator::BitOr && is(b, type.wrap(-1))) return b;
  if (op == Operator::BitAnd && is(b, 1) && multipleOf(a) % 2 == 0) return constant(0, type);
  if (a->form == Form::Choice && op == Operator::BitAnd && a->weight <= 64)
    return mapChoice(a, [&](Value leaf) { return bareBinary(op, leaf, b, type); });
  if (a->form != Form::Binary || !a->b->isConstant()) return nullptr;
  if (op == a->op && isCommutative(op) && op != Operator::Add)
    return bareBinary(op, a->a, constant(fold(op, a->b->number(), b->number(), type), type), type);
  if (!isAdditive(op) || !isAdditive(a->op)) return nullptr;
  auto addend = [](Operator sign, Value term) {
    return sign == Operator::Add ? term->number() : -term->number();
  };
  const Wide sum = Scalar{Scalar::Signed, type.bits}.wrap(addend(a->op, a->b) + addend(op, b));
  return bareBinary(sum < 0 ? Operator::Subtract : Operator::Add, a->a,
                    constant(sum < 0 ? -sum : sum, type), type);
}

Value Terms::cast(Value a, Scalar type) {
  if (a->type == type) return a;
  if (type == kBool && !a->isMarker()) return boolean(truth(a));
  const Value bare = bareCast(a->bare, type);
  if (bare->isKnown() || a == a->bare) return withNarrowing(bare, a->narrowing);
  return show({.form = Form::Cast, .narrowing = a->narrowing, .a = a}, bare);
}

Value Terms::bareCast(Value a, Scalar type) {
  if (a->type == type || a->isMarker()) return a;
  if (type == kBool) return boolean(truth(a));
  // Going through a double would round twice.
  if (a->isConstant() && type == Scalar{Scalar::Float, 32})
    return real(static_cast<float>(a->number()), type);
  if (a->isConstant()) return constant(a->number(), type);
  if (a->form == Form::Real) {
    if (type.kind == Scalar::Float) return real(a->real(), type);
    return std::abs(a->real()) < 0x1p64 ? constant(static_cast<Wide>(a->real()), type)
                                        : marker(Form::Undefined);
  }
  if (type.bits == 64 && type.kind != Scalar::Float && a->points) return a;
  if (a->form == Form::Choice && a->weight <= 64)
    return mapChoice(a, [&](Value leaf) { return bareCast(leaf, type); });
  const bool integers = type.kind != Scalar::Float && a->type.kind != Scalar::Float;
  if (integers && a->form == Form::Cast && a->a->type.kind != Scalar::Float &&
      (type.bits <= a->type.bits || withoutWidening(a) != a))
    return bareCast(a->a, type);
  const bool keeps = integers && fits({a->low, a->high}, type);
  return intern({.form = Form::Cast,
                 .type = type,
                 .a = a,
                 .low = keeps ? a->low : type.min(),
                 .high = keeps ? a->high : type.max()});
}

Value Terms::advance(Value pointer, int64_t bytes) {
  if (bytes == 0) return pointer;
  if (pointer->form == Form::Address)
    return address(pointer->object, static_cast<int64_t>(Wide{pointer->value} + bytes), pointer->a);
  return mapChoice(pointer->bare, [&](Value leaf) {
    // Null stays null, so that a test of it still works after a cast to a base class.
    if (leaf->form != Form::Address) return leaf;
    return address(leaf->object, static_cast<int64_t>(Wide{leaf->value} + bytes), leaf->a);
  });
}

Value Terms::mergeOffsets(Value pointer) {
  llvm::SmallSetVector<Value, 16> parts;
  llvm::SmallSetVector<ObjectId, 4> objects;
  size_t addresses = 0;
  parts.insert(pointer);
  for (size_t i = 0; i < parts.size(); ++i) {
    const Value part = parts[i];
    if (part->form == Form::Choice) parts.insert_range(std::array{part->a, part->b});
    if (part->form != Form::Address) continue;
    objects.insert(part->object);
    ++addresses;
  }
  if (addresses <= objects.size() + kMaxOffsets) return pointer;
  llvm::SmallDenseMap<ObjectId, Value> merged;
  for (const ObjectId object : objects)
    merged[object] = address(object, 0, mapChoice(pointer, [&](Value leaf) {
                               if (leaf->form != Form::Address || leaf->object != object)
                                 return nothing();
                               const Value fixed = constant(leaf->value, kLong);
                               return leaf->a != nullptr ? add(leaf->a, fixed) : fixed;
                             }));
  return mapChoice(pointer, [&](Value leaf) {
    return leaf->form == Form::Address ? merged.lookup(leaf->object) : leaf;
  });
}

Value Terms::advance(Value pointer, Value index, int64_t stride) {
  if (pointer->is(Form::Choice) && !index->isConstant()) pointer = mergeOffsets(pointer->bare);
  if (hasConstantLeaves(index->bare, foldedWeight_))
    return mapChoice(index->bare, [&](Value step) {
      return advance(pointer, static_cast<int64_t>(step->number() * stride));
    });
  const Value bytes = multiply(cast(index->bare, kLong), constant(stride, kLong))->bare;
  return mapChoice(pointer->bare, [&](Value leaf) {
    if (leaf->form != Form::Address) return leaf;
    if (leaf->a == nullptr) return address(leaf->object, leaf->value, bytes);
    // A step back undoes the same step forward.
    const Value rest =
        subtract(leaf->a, multiply(cast(index->bare, kLong), constant(-stride, kLong)))->bare;
    if (is(rest, 0)) return address(leaf->object, leaf->value);
    return address(leaf->object, leaf->value,
                   rest->weight < leaf->a->weight ? rest : add(leaf->a, bytes));
  });
}

Value Terms::distance(Value a, Value b, int64_t stride) {
  if (stride <= 0) return nullptr;
  auto steps = [&](Value place) {
    const Value fixed = constant(place->value / stride, kLong);
    if (place->a == nullptr) return fixed;
    const bool scaled = place->a->form == Form::Binary && place->a->op == Operator::Multiply &&
                        is(place->a->b, stride);
    return add(
        scaled ? place->a->a : binary(Operator::Divide, place->a, constant(stride, kLong), kLong),
        fixed);
  };
  const auto areRelated = [](Value left, Value right) {
    return left->form == Form::Address && right->form == Form::Address &&
           left->object == right->object;
  };
  // No run subtracts null from an address, but two objects that are not known may be one.
  for (const Case& left : cases(a->bare, Cond::of(true)))
    for (const Case& right : cases(b->bare, left.when))
      if (left.value != right.value && !is(left.value, 0) && !is(right.value, 0) &&
          !areRelated(left.value, right.value))
        return nullptr;
  const Value result = mapChoice(a->bare, [&](Value left) {
    return mapChoice(b->bare, [&](Value right) {
      if (left == right) return constant(0, kLong);
      const bool related = areRelated(left, right);
      if (related && left->a == right->a && (left->value - right->value) % stride == 0)
        return constant((left->value - right->value) / stride, kLong);
      return related ? subtract(steps(left), steps(right)) : marker(Form::Absent);
    });
  });
  return result->form == Form::Absent ? nullptr : result;
}

}  // namespace vramscope
