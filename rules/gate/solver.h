#pragma once

// Whether one sum of formulas can exceed another. Z3 decides.

#include <memory>

#include "rules/gate/alignment.h"
#include "rules/gate/gate.h"

namespace vramscope::gate {

struct Answer {
  bool isProven = false;  ///< The head's sum is never the greater.
  std::optional<Witness> witness;
  /// The terms of both sums where the head's may be the greater; empty if no such place was found.
  BySide<std::vector<Wide>> values;
  std::string obstacle;  ///< With neither proof nor witness: what could not be compared.
};

class Solver {
 public:
  Solver();
  ~Solver();

  /// `terms` and `success` are formulas of `aligned`. Runs in which the latter do not hold, and
  /// those with no work to do, are left out.
  Answer compare(Alignment& aligned, const BySide<std::vector<FormulaId>>& terms,
                 llvm::ArrayRef<FormulaId> success, bool seeksExample);

 private:
  struct Context;
  std::unique_ptr<Context> context_;  ///< Most changes need none.
};

}  // namespace vramscope::gate
