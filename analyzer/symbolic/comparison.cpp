// Comparisons, and their normal form as atoms.

#include <numeric>

#include "analyzer/symbolic/terms.h"

namespace vramscope {
namespace {

using ir::Operator;

/// A comparison goes into the branches of choices up to this weight, and of any pointer.
constexpr uint32_t kMaxSplitWeight = 40;
constexpr int kMaxBranchDepth = 4;
/// Axioms are pairwise, so only so many constants of one term, and so many terms, get them.
constexpr size_t kMaxThresholds = 24;
constexpr size_t kMaxConstrainedTerms = 12;

/// Whether a choice may be that very value, as a cache's key may be the one that is looked up.
bool hasBranch(Value term, Value value, int depth = kMaxBranchDepth) {
  return term == value ||
         (term->form == Form::Choice && depth > 0 &&
          (hasBranch(term->a, value, depth - 1) || hasBranch(term->b, value, depth - 1)));
}

bool splits(Value term, Value other) {
  if (term->form != Form::Choice) return false;
  return term->points || other->isConstant() || hasBranch(term, other) ||
         (term->weight <= kMaxSplitWeight && (term->a->isConstant() && term->b->isConstant()));
}

/// An integer without its conversions to 64 bits, which keep different values apart.
Value beforeExtension(Value term) {
  while (term->form == Form::Cast && term->type.bits == kSize.bits &&
         term->a->type.kind != Scalar::Float)
    term = term->a;
  return term;
}

}  // namespace

Terms::Terms() {
  logic_.abbreviateBy([this](Cond condition) {
    return truth(symbol(
        {.name = "a long condition", .source = Source::Derived, .from = {boolean(condition)}},
        kBool));
  });
}

Cond Terms::compare(Operator op, Value a, Value b) {
  switch (op) {
    case Operator::Greater: return bareCompare(Operator::Less, b->bare, a->bare);
    case Operator::LessEqual: return ~bareCompare(Operator::Less, b->bare, a->bare);
    case Operator::GreaterEqual: return ~bareCompare(Operator::Less, a->bare, b->bare);
    case Operator::NotEqual: return ~bareCompare(Operator::Equal, a->bare, b->bare);
    default: return bareCompare(op, a->bare, b->bare);
  }
}

Cond Terms::truth(Value value) {
  if (value->isConstant()) return Cond::of(value->number() != 0);
  const Cond result = ~bareCompare(Operator::Equal, value->bare, constant(0, value->type));
  if (value != value->bare && (value->form == Form::Named || value->type != kBool))
    label(result, value);
  return result;
}

Value Terms::comparison(Operator op, Value a, Value b) {
  const Cond holds = compare(op, a, b);
  const Value bare = boolean(holds);
  const bool negation = a->type == kBool && b->isConstant();
  if (holds.isConstant() || a->points || b->points || negation) return bare;
  const Value shown = show({.form = Form::Binary, .op = op, .a = a, .b = b}, bare);
  label(holds, shown);
  return shown;
}

Cond Terms::bareCompare(Operator op, Value a, Value b) {
  if (a->isConstant() && b->isConstant())
    return Cond::of(op == Operator::Less ? a->number() < b->number() : a->number() == b->number());
  if (a->isKnown() && b->isKnown())
    return Cond::of(op == Operator::Less ? a->real() < b->real() : a->real() == b->real());
  if (a == b) return Cond::of(op == Operator::Equal);
  const std::tuple key{static_cast<int>(op), a, b};
  if (const auto known = comparisons_.find(key); known != comparisons_.end()) return known->second;

  // Whether a term is the smaller of two values, or the greater.
  auto extreme = [&](Value term) -> std::optional<bool> {
    if (op != Operator::Less || term->form != Form::Choice) return {};
    for (const auto& [x, y] : {std::pair{term->a, term->b}, std::pair{term->b, term->a}})
      if (const auto known = comparisons_.find({static_cast<int>(op), x, y});
          known != comparisons_.end() &&
          (known->second == term->when || known->second == ~term->when))
        return (known->second == term->when) == (x == term->a);
    return {};
  };
  // Large conditions multiply when they are merged, so there the comparison stays an atom.
  auto merge = [&](Cond when, Cond then, Cond otherwise) {
    if (a->weight + b->weight > kMaxSplitWeight / 4) {
      auto nodes = [&](Cond part) { return logic_.sizeOf(part, Logic::kLargeCondition) + 1; };
      if (nodes(when) + nodes(then) + nodes(otherwise) > Logic::kLargeCondition)
        return atom(op, a, b);
    }
    return (when & then) | (~when & otherwise);
  };
  Cond result;
  if (const std::optional<bool> smaller = b->isConstant() ? extreme(a) : std::nullopt)
    result = *smaller ? bareCompare(op, a->a, b) | bareCompare(op, a->b, b)
                      : bareCompare(op, a->a, b) & bareCompare(op, a->b, b);
  else if (const std::optional<bool> least = a->isConstant() ? extreme(b) : std::nullopt)
    result = *least ? bareCompare(op, a, b->a) & bareCompare(op, a, b->b)
                    : bareCompare(op, a, b->a) | bareCompare(op, a, b->b);
  else if (splits(a, b))
    result = merge(a->when, bareCompare(op, a->a, b), bareCompare(op, a->b, b));
  else if (splits(b, a))
    result = merge(b->when, bareCompare(op, a, b->a), bareCompare(op, a, b->b));
  else if (a->points || b->points)
    result = compareAddresses(op, a, b);
  else
    result = compareNumbers(op, withoutWidening(a), withoutWidening(b));
  return comparisons_[key] = result;
}

Cond Terms::compareAddresses(Operator op, Value a, Value b) {
  if (a->form == Form::Address && b->form == Form::Address && a->object == b->object) {
    auto offset = [&](Value place) { return place->a == nullptr ? 0 : multipleOf(place->a); };
    const uint64_t stride = std::gcd(std::gcd(offset(a), offset(b)),
                                     static_cast<uint64_t>(std::gcd(a->value, b->value)));
    const Value start = address(a->object);
    const auto step = static_cast<int64_t>(std::max<uint64_t>(stride, 1));
    // As counts of elements from the start, the two compare like the sizes they were made from.
    return compare(op, cast(distance(a, start, step), kSize),
                   cast(distance(b, start, step), kSize));
  }
  const auto isNull = [](Value one) { return one->isConstant() && one->number() == 0; };
  if (op == Operator::Less && a->form != Form::Choice && b->form != Form::Choice &&
      (isNull(a) || isNull(b)))
    return Cond::of(isNull(a));
  const bool distinct = (a->points || a->isConstant()) && (b->points || b->isConstant());
  return op == Operator::Equal && distinct ? Cond::of(false) : atom(op, a, b);
}

Cond Terms::compareNumbers(Operator op, Value a, Value b) {
  if (a->type.kind == Scalar::Float || a->isMarker() || b->isMarker()) return atom(op, a, b);
  if (a->form == Form::Choice && b->isConstant()) return bareCompare(op, a, b);
  if (op == Operator::Equal) {
    if (a == b || a->high < b->low || b->high < a->low) return Cond::of(a == b);
    if (const Value x = beforeExtension(a), y = beforeExtension(b);
        !a->isConstant() && !b->isConstant() && x->type == y->type &&
        (a->type == b->type || (a == x && b == y)) && (a == x) == (b == y))
      if (const Value apart = subtract(x, y); apart->isConstant())
        return Cond::of(apart->number() == 0);
    if (a->isConstant() || (!b->isConstant() && a->id > b->id)) std::swap(a, b);
    if (!b->isConstant()) return atom(op, a, b);
    // A conversion that loses no bits keeps different values apart.
    if (const Value inner = a->a; a->form == Form::Cast && inner->type.kind != Scalar::Float &&
                                  inner->type.bits <= a->type.bits && inner->type != kBool) {
      const Wide before = inner->type.wrap(b->number());
      return a->type.wrap(before) == b->number()
                 ? bareCompare(op, inner, constant(before, inner->type))
                 : Cond();
    }
    if (b->number() == a->high && a->high - a->low == 1)
      return ~compareNumbers(op, a, constant(a->low, a->type));
    return atom(op, a, constant(b->number(), a->type));
  }
  if (a->high < b->low || a->low >= b->high) return Cond::of(a->high < b->low);
  // Dividing, shifting or masking a number makes it no greater.
  if (b->form == Form::Binary && b->a == a && a->low >= 0 && b->b->low >= 0 &&
      llvm::is_contained(
          {Operator::Divide, Operator::Remainder, Operator::ShiftRight, Operator::BitAnd}, b->op))
    return Cond::of(false);
  if (a->isConstant()) return ~compareNumbers(op, b, constant(a->number() + 1, b->type));
  if (!b->isConstant()) return atom(op, a, b);
  if (b->number() == a->low + 1)
    return compareNumbers(Operator::Equal, a, constant(a->low, a->type));
  return atom(op, a, constant(b->number(), a->type));
}

Cond Terms::atom(Operator op, Value a, Value b) {
  const auto [entry, isNew] = comparisons_.try_emplace({-1 - static_cast<int>(op), a, b});
  if (!isNew) return entry->second;
  const AtomId id = atoms_.size();
  atoms_.push_back({op, a, b});
  if (a->fromData || b->fromData) logic_.markAsData(id);
  const Cond made = entry->second = logic_.atom(id);
  if (!b->isConstant()) return made;

  Thresholds known = thresholds_.lookup(a);  // A copy: an abbreviation adds to the table.
  if (known.atoms.size() >= kMaxThresholds) return made;
  for (const AtomId otherId : known.atoms) {
    std::pair first{atoms_[otherId], logic_.atom(otherId)};
    std::pair second{atoms_[id], made};
    if (first.first.op == Operator::Less &&
        (op == Operator::Equal || b->number() < first.first.right->number()))
      std::swap(first, second);
    // Now `first` is an equality or the lower threshold, and its truth decides `second`.
    const bool follows = second.first.op == Operator::Less &&
                         first.first.right->number() < second.first.right->number();
    known.axioms &= ~first.second | (follows ? second.second : ~second.second);
  }
  known.atoms.push_back(id);
  if (known.atoms.size() > 1) axioms_.clear();
  thresholds_[a] = std::move(known);
  return made;
}

Cond Terms::axioms(Cond condition) {
  if (condition.isConstant()) return Cond::of(true);
  if (const auto known = axioms_.find(condition.id()); known != axioms_.end()) return known->second;
  Cond all = Cond::of(true);
  llvm::SmallDenseSet<Value, 8> used;
  const llvm::SmallVector<AtomId> atoms = logic_.atomsOf(condition);
  for (const AtomId id : llvm::reverse(atoms)) {
    const auto found = thresholds_.find(atoms_[id].left);
    if (found == thresholds_.end() || found->second.axioms.isTrue()) continue;
    if (used.size() < kMaxConstrainedTerms && used.insert(found->first).second)
      all &= found->second.axioms;
  }
  return axioms_[condition.id()] = all;
}

bool Terms::possible(Cond condition) {
  condition = condition.pruned();
  return !condition.excludes(axioms(condition));
}

Cond Terms::minimize(Cond when, Cond care) {
  constexpr size_t kMaxAtoms = 64;
  Cond result = when.given(care);
  if (result.isConstant()) return result;
  const Cond wanted = when & care;
  llvm::SmallVector<AtomId> atoms = logic_.atomsOf(wanted);
  if (atoms.size() > kMaxAtoms) return result;
  std::ranges::reverse(atoms);
  std::ranges::stable_partition(atoms, [&](AtomId id) { return logic_.atom(id).isOnData(); });
  result = wanted;
  for (const AtomId id : atoms) {
    const Cond either = result.given(logic_.atom(id)) | result.given(~logic_.atom(id));
    if ((either & care) == wanted) result = either;
  }
  return result;
}

bool Terms::isBounded(Value term) const {
  const auto found = thresholds_.find(withoutWidening(term));
  return found != thresholds_.end() && llvm::any_of(found->second.atoms, [&](AtomId id) {
           return atoms_[id].right->number() > 2;
         });
}

void Terms::label(Cond condition, Value label) {
  if (condition.isConstant() || condition.withoutFault() != condition) return;
  Value& known = labels_[condition.id()];
  if (known == nullptr) {
    known = label;
    labelled_[logic_.atomsOf(condition).back()].push_back(condition);
  } else if (label->type == kBool && label->form == Form::Named && known->form != Form::Named) {
    known = label;
  }
}

llvm::ArrayRef<Cond> Terms::labelledWith(AtomId newest) const {
  const auto found = labelled_.find(newest);
  return found == labelled_.end() ? llvm::ArrayRef<Cond>() : found->second;
}

}  // namespace vramscope
