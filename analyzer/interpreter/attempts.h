#pragma once

// Host code whose conditions explode, as a sort's do, is given up. Its caller havocs all that it
// may write, and the rest of the entry is still understood.

#include "analyzer/interpreter/part.h"

namespace vramscope {

class Attempts : Part {
 public:
  using Part::Part;

  /// Runs code without CUDA in it. False when it was given up and undone. Once
  /// the code reaches CUDA or a thread through a pointer, it can no longer be given up.
  bool attempt(const ir::Node& node, llvm::function_ref<void()> code);

 private:
  llvm::DenseSet<ir::NodeId> abandoned_;
};

}  // namespace vramscope
