#pragma once

#include "analyzer/program/program.h"

namespace vramscope {

/// What pybind11 and TORCH_LIBRARY are told.
struct Bindings {
  explicit Bindings(const Program& program);

  llvm::DenseSet<FunctionId> registered;
  llvm::DenseSet<FunctionId> binders;  ///< The functions that register others.
};

}  // namespace vramscope
