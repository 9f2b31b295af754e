#pragma once

// How often a call is made inside a lock, for one call of the function that takes the lock. What
// is not plain arithmetic on parameters is an unknown that stands for its own text.

#include "rust/routes.h"

namespace vramscope::rust {

class Frequency {
 public:
  Frequency(const Items& items, const CallGraph& graph, Routes& routes, Formulas& formulas)
      : items_(items), graph_(graph), routes_(routes), formulas_(formulas) {}

  Times of(const Call& call, const std::string& mutex);

 private:
  /// A place in a function.
  struct Where {
    FunctionIndex function;
    const Context* context;
  };

  FormulaId routesTo(const Call& call, const std::string& mutex, bool isFirst);
  FormulaId timesAt(Where where);
  FormulaId turnsOf(Node loop, Where where);
  FormulaId takes(Node arm, Node match, Where where);
  FormulaId matches(Node pattern, FormulaId value, Where where);
  /// Where a statement ends in `return`, `break` or `continue`, other than for an error.
  FormulaId leaves(Node statement, Where where, bool isInLoop = false);
  FormulaId valueOf(Node expression, Where where);
  FormulaId valueOfOperation(Node operation, Where where);
  FormulaId valueOfVariable(Node name, Where where);
  FormulaId valueOfParameter(FunctionIndex function, size_t position, Node parameter);
  FormulaId opaque(Node node, Where where);
  FormulaId unknown(std::string name, llvm::ArrayRef<FormulaId> values);

  const Items& items_;
  const CallGraph& graph_;
  Routes& routes_;
  Formulas& formulas_;
  std::map<std::tuple<FunctionIndex, std::string, bool>, FormulaId> entered_;
  llvm::DenseMap<const Context*, FormulaId> times_;
  llvm::DenseMap<const void*, FormulaId> values_;
  unsigned depth_ = 0;
};

}  // namespace vramscope::rust
