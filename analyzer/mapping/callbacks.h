#pragma once

#include <vector>

#include "analyzer/state/workspace.h"

namespace vramscope {

/// The functions that code outside the program can call through an address, and that use the GPU.
/// Call it when `entries` have run: an address that only they call through is their own affair.
std::vector<FunctionId> findCallbacks(const Workspace& workspace,
                                      llvm::ArrayRef<FunctionId> entries, bool hasMain);

/// Whether a program that only `main` starts has no way to come by the address of a function, other
/// than by naming it.
bool isSealed(const Workspace& workspace);

/// Whether a call path leads through a function of the project whose body is not in sight.
bool isCalledBack(const Workspace& workspace, PathId path);

}  // namespace vramscope
