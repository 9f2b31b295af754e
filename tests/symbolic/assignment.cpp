#include "tests/symbolic/assignment.h"

namespace vramscope::test {

Native Assignment::valueOf(Value term) {
  if (const auto found = known_.find(term); found != known_.end()) return found->second;
  const Native value = compute(term);
  return known_[term] = value;
}

Native Assignment::compute(Value term) {
  switch (term->form) {
    case Form::Constant: return nativeCast(term->value, term->type);
    case Form::Named: return valueOf(term->a);
    case Form::Choice: return valueOf(holds(term->when) ? term->a : term->b);
    case Form::Cast: {
      const Native operand = valueOf(term->a);
      return operand ? Native(nativeCast(*operand, term->type)) : std::nullopt;
    }
    case Form::Binary: {
      const Native a = valueOf(term->a);
      const Native b = valueOf(term->b);
      const Scalar type = term->type == kBool ? term->a->type : term->type;
      return a && b ? nativeBinary(term->op, *a, *b, type) : std::nullopt;
    }
    default: return std::nullopt;
  }
}

bool Assignment::holds(Cond condition) {
  Logic& logic = terms_->logic();
  Cond row = Cond::of(true);
  for (const AtomId id : logic.atomsOf(condition)) {
    const Atom atom = terms_->atomAt(id);
    const Native left = valueOf(atom.left);
    const Native right = valueOf(atom.right);
    const bool truth =
        left && right && (atom.op == ir::Operator::Less ? *left < *right : *left == *right);
    row &= truth ? logic.atom(id) : ~logic.atom(id);
  }
  return row.implies(condition);
}

}  // namespace vramscope::test
