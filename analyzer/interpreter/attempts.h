#pragma once

// Code that cannot reach CUDA runs on an allowance. If it needs more, as a sort or a parser does,
// it is undone and its summary is applied.

#include "analyzer/state/transaction.h"

namespace vramscope {

class Attempts {
 public:
  explicit Attempts(State& state) : state_(state), budget_(state.budget) {}

  /// Runs the body of a function or a loop. False when it was given up and undone. Once the code
  /// reaches CUDA or a thread through a pointer, it can no longer be given up.
  bool attempt(ir::NodeId body, llvm::function_ref<void()> code);

 private:
  State& state_;
  Budget& budget_;
  llvm::DenseMap<ir::NodeId, unsigned> failures_;
  llvm::DenseMap<ir::NodeId, uint64_t>
      nodes_;  ///< Of conditions, that all runs of a body have made.
};

}  // namespace vramscope
