#pragma once

// Inputs and threads with which something happens.

#include "rules/kernels/accesses.h"

namespace vramscope::kernels {

using Example = std::map<FormulaId, Wide>;

class Examples {
 public:
  explicit Examples(Accesses& accesses);
  ~Examples();

  /// Values of the unknowns of `goal` and of `shown` that make `goal` true, with each of `inputs` a
  /// number that real work would have. Nothing if there are none, or if they are too hard to find.
  std::optional<Example> find(FormulaId goal, llvm::ArrayRef<FormulaId> inputs,
                              llvm::ArrayRef<FormulaId> shown = {});
  /// How many questions were too hard.
  unsigned failures() const { return failures_; }

 private:
  struct Context;
  Accesses& accesses_;
  std::unique_ptr<Context> context_;
  unsigned failures_ = 0;
};

}  // namespace vramscope::kernels
