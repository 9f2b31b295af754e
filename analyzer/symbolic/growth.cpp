#include "analyzer/symbolic/growth.h"

#include <bit>

namespace vramscope {
namespace {

using ir::Operator;

constexpr uint32_t kMaxWeight = 200;

bool isWithConstant(Value term, Operator op) {
  return term->form == Form::Binary && term->op == op && term->b->isConstant();
}

/// The number that `term` rounds up to a multiple of a constant, or null.
Value roundedUp(Value term) {
  Value padded = nullptr;
  Wide step = 0;
  if (isWithConstant(term, Operator::Multiply) && isWithConstant(term->a, Operator::Divide) &&
      term->b == term->a->b) {
    padded = term->a->a;
    step = term->b->number();
  } else if (isWithConstant(term, Operator::BitAnd)) {
    padded = term->a;
    step = term->type.wrap(-term->b->number());
    if (step <= 0 || !std::has_single_bit(static_cast<uint64_t>(step))) return nullptr;
  }
  return padded != nullptr && isWithConstant(padded, Operator::Add) &&
                 kLong.wrap(padded->b->number()) >= step - 1
             ? padded->a
             : nullptr;
}

/// Where `grown` is certainly not below `origin`.
Cond atLeast(Terms& terms, Value grown, Value origin) {
  grown = withoutWidening(grown);
  if (grown == origin) return Cond::of(true);
  if (grown->weight > kMaxWeight) return {};
  if (grown->form == Form::Choice) {
    const Cond first = atLeast(terms, grown->a, origin);
    const Cond second = atLeast(terms, grown->b, origin);
    // The greater of two numbers is not below either.
    if (grown->when == terms.less(grown->b, grown->a) ||
        grown->when == ~terms.less(grown->a, grown->b))
      return first | second;
    return (grown->when & first) | (~grown->when & second);
  }
  if (grown->form != Form::Binary) return grown->isConstant() ? ~terms.less(grown, origin) : Cond();
  if (const Value plain = roundedUp(grown)) return atLeast(terms, plain, origin);
  // Subtracting a constant from an unsigned number adds one that is huge.
  auto adds = [](Value term) {
    return term->isConstant() ? kLong.wrap(term->number()) >= 0 : term->low >= 0;
  };
  if (grown->op == Operator::Add)
    return (adds(grown->b) ? atLeast(terms, grown->a, origin) : Cond()) |
           (adds(grown->a) && adds(grown->b) ? atLeast(terms, grown->b, origin) : Cond());
  const bool scales = (grown->op == Operator::Multiply && grown->b->low >= 1 && adds(grown->b)) ||
                      grown->op == Operator::ShiftLeft;
  return scales ? atLeast(terms, grown->a, origin) : Cond();
}

}  // namespace

Cond withoutWrapping(Terms& terms, Cond condition) {
  Cond facts = Cond::of(true);
  for (const AtomId id : terms.logic().atomsOf(condition))
    if (const Atom atom = terms.atomAt(id); atom.op == Operator::Less && !atom.right->isConstant())
      facts &= ~(terms.logic().atom(id) & atLeast(terms, atom.left, atom.right));
  return facts;
}

}  // namespace vramscope
