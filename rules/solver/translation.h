#pragma once

// Formulas as Z3's expressions.

#include <z3++.h>

#include "analyzer/formulas.h"

namespace vramscope {

class Translation {
 public:
  /// Each allows all values that the next one does, so a proof with any of them holds.
  enum class Precision : uint8_t {
    Linear,   ///< Of products and quotients of unknowns, only the `axioms` are known.
    OneTurn,  ///< One turn of a sum stands for all.
    Exact,    ///< The turns of a short sum are added one by one.
  };

  Translation(z3::context& z3, const std::vector<FormulaNode>& nodes, Precision precision)
      : z3_(z3), nodes_(nodes), precision_(precision) {}

  z3::expr number(FormulaId root);
  z3::expr truth(FormulaId root) { return number(root) != 0; }
  z3::expr constant(Wide value);
  Wide valueIn(const z3::model& model, FormulaId root);
  const std::vector<z3::expr>& axioms() const { return axioms_; }

 private:
  z3::expr translate(FormulaId id);
  z3::expr product(const z3::expr& a, const z3::expr& b);
  /// The quotient and the remainder.
  std::pair<z3::expr, z3::expr> division(const z3::expr& a, const z3::expr& b);
  z3::expr sum(const z3::expr& index, const z3::expr& turns, z3::expr each);
  z3::expr uninterpreted(const char* name, const z3::expr& a, const z3::expr& b);

  z3::context& z3_;
  const std::vector<FormulaNode>& nodes_;
  Precision precision_;
  std::map<FormulaId, z3::expr> known_;
  std::vector<z3::expr> axioms_;
  std::vector<z3::expr> products_;
};

}  // namespace vramscope
