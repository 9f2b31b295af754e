#pragma once

// Code that cannot reach CUDA runs on an allowance. If it needs more, as a sort or a parser does,
// it is undone and its summary is applied. If the allowance ran out in a part that only some paths
// run, such as an option of the environment, the count first tries to summarise that part alone.

#include "analyzer/state/transaction.h"

namespace vramscope {

class Attempts {
 public:
  explicit Attempts(State& state) : state_(state), budget_(state.budget) {}

  /// Runs the body of a function or a loop. False when it was given up and undone. Once the code
  /// reaches CUDA or a thread through a pointer, it can no longer be given up.
  bool attempt(ir::NodeId body, llvm::function_ref<void()> code);

 private:
  bool attemptWithin(ir::NodeId body, llvm::function_ref<void()> code);

  State& state_;
  Budget& budget_;
  llvm::DenseMap<ir::NodeId, unsigned> failures_;
  /// The nodes of conditions that all runs of a body have made.
  llvm::DenseMap<ir::NodeId, uint64_t> nodes_;
  Cond entered_;  ///< The paths that began the outermost attempt.
  /// Within it, the outermost code under way that only some of those paths run; or 0.
  ir::NodeId sidePath_ = 0;
  llvm::DenseSet<ir::NodeId> costly_;  ///< Such code in which an allowance ran out.
};

}  // namespace vramscope
