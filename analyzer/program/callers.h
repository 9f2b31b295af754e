#pragma once

#include <llvm/ADT/STLExtras.h>

#include <vector>

#include "analyzer/program/program.h"

namespace vramscope {

/// For each function, those that call it.
using Callers = std::vector<std::vector<FunctionId>>;

/// For each function, whether it is one of `pending` or calls one, at any depth.
inline std::vector<bool> closeOverCallers(const Callers& callers, std::vector<FunctionId> pending) {
  std::vector<bool> reaches(callers.size());
  while (!pending.empty()) {
    const FunctionId id = pending.back();
    pending.pop_back();
    if (!reaches[id]) llvm::append_range(pending, callers[id]);
    reaches[id] = true;
  }
  return reaches;
}

}  // namespace vramscope
