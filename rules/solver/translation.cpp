#include "rules/solver/translation.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/symbolic/term.h"

namespace vramscope {
namespace {

constexpr int kExactTurns = 8;
/// So many products are known to grow with their factors. The axioms are about pairs.
constexpr size_t kOrderedProducts = 10;

}  // namespace

z3::expr Translation::number(FormulaId root) {
  if (!known_.contains(root))
    for (const FormulaId id : partsOf(nodes_, root, false))
      if (!known_.contains(id)) known_.emplace(id, translate(id));
  return known_.at(root);
}

z3::expr Translation::constant(Wide value) { return z3_.int_val(toString(value).c_str()); }

Wide Translation::valueIn(const z3::model& model, FormulaId root) {
  const z3::expr value = model.eval(number(root), true);
  if (int64_t small = 0; value.is_numeral_i64(small)) return small;
  uint64_t large = 0;
  return value.is_numeral_u64(large) ? large : UINT64_MAX;
}

z3::expr Translation::translate(FormulaId id) {
  const FormulaNode& node = nodes_[id];
  if (node.op == FormulaOp::Constant) return constant(toWide(node.low));
  if (node.isUnknown()) return z3_.constant(z3_.int_symbol(static_cast<int>(id)), z3_.int_sort());
  const z3::expr& a = known_.at(node.a);
  const z3::expr& b = known_.at(node.b);
  switch (node.op) {
    case FormulaOp::Add: return a + b;
    case FormulaOp::Subtract: return a - b;
    case FormulaOp::Multiply: return product(a, b);
    case FormulaOp::Divide: return division(a, b).first;
    case FormulaOp::Remainder: return division(a, b).second;
    case FormulaOp::Less: return z3::ite(a < b, constant(1), constant(0));
    case FormulaOp::Equal: return z3::ite(a == b, constant(1), constant(0));
    case FormulaOp::If: return z3::ite(a != 0, b, known_.at(node.c));
    case FormulaOp::Sum: return sum(a, b, known_.at(node.c));
    case FormulaOp::Wrap: {
      const z3::expr low = constant(toWide(node.low));
      const z3::expr high = constant(toWide(node.high));
      return z3::ite(low <= a && a <= high, a, z3::mod(a - low, high - low + 1) + low);
    }
    default: return a;
  }
}

z3::expr Translation::product(const z3::expr& a, const z3::expr& b) {
  if (a.is_numeral() || b.is_numeral()) return a * b;
  // Most factors are conditions.
  const std::function<bool(const z3::expr&, int)> isChoice = [&](const z3::expr& term, int depth) {
    return term.is_numeral() || (depth > 0 && term.is_ite() && isChoice(term.arg(1), depth - 1) &&
                                 isChoice(term.arg(2), depth - 1));
  };
  for (const auto& [choice, other] : {std::pair(a, b), std::pair(b, a)})
    if (isChoice(choice, 6))
      return z3::ite(choice.arg(0), product(choice.arg(1), other), product(choice.arg(2), other));
  if (precision_ != Precision::Linear) return a * b;
  z3::expr result = uninterpreted("times", a, b);
  if (llvm::any_of(products_, [&](const z3::expr& earlier) { return z3::eq(earlier, result); }))
    return result;
  axioms_.push_back(result == uninterpreted("times", b, a));
  for (const auto& [x, y] : {std::pair(a, b), std::pair(b, a)})
    axioms_.push_back(z3::implies(x == 0, result == 0) && z3::implies(x == 1, result == y) &&
                      z3::implies(x >= 1 && y >= 0, result >= y));
  if (products_.size() == kOrderedProducts) return result;
  for (const z3::expr& earlier : products_)
    for (const auto& [x, y] : {std::pair(a, b), std::pair(b, a)}) {
      const z3::expr u = earlier.arg(0);
      const z3::expr v = earlier.arg(1);
      axioms_.push_back(z3::implies(0 <= x && x <= u && 0 <= y && y <= v, result <= earlier));
      axioms_.push_back(z3::implies(0 <= u && u <= x && 0 <= v && v <= y, earlier <= result));
      // A loop's first turn is counted apart, which makes factors one less.
      for (const int dx : {-1, 0, 1})
        for (const int dy : {-1, 0, 1})
          axioms_.push_back(z3::implies(x == u + dx && y == v + dy,
                                        result == earlier + dx * v + dy * u + dx * dy));
    }
  return products_.emplace_back(result);
}

std::pair<z3::expr, z3::expr> Translation::division(const z3::expr& a, const z3::expr& b) {
  if (precision_ != Precision::Linear || b.is_numeral())
    return {z3::ite(a >= 0, a / b, -(-a / b)), z3::ite(a >= 0, z3::mod(a, b), -z3::mod(-a, b))};
  const z3::expr quotient = uninterpreted("quotient", a, b);
  const z3::expr rest = uninterpreted("remainder", a, b);
  axioms_.push_back(z3::implies(b == 1, quotient == a && rest == 0));
  const z3::expr whole = product(b, quotient);
  axioms_.push_back(
      z3::implies(a >= 0 && b > 0, 0 <= quotient && whole + rest == a && 0 <= rest && rest < b));
  return {quotient, rest};
}

z3::expr Translation::sum(const z3::expr& index, const z3::expr& turns, z3::expr each) {
  if (precision_ != Precision::Exact) return product(turns, each);
  z3::expr total = constant(0);
  for (int turn = 0; turn < kExactTurns; ++turn) {
    z3::expr_vector from(z3_);
    z3::expr_vector to(z3_);
    from.push_back(index);
    to.push_back(constant(turn));
    total = total + z3::ite(turns > turn, each.substitute(from, to), constant(0));
  }
  return z3::ite(turns <= kExactTurns, total, product(turns, each));
}

z3::expr Translation::uninterpreted(const char* name, const z3::expr& a, const z3::expr& b) {
  return z3_.function(name, z3_.int_sort(), z3_.int_sort(), z3_.int_sort())(a, b);
}

}  // namespace vramscope
