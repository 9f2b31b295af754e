#pragma once

// What a unit loses with the header of a library that has nothing to do with the GPU, such as
// <png.h>: the bodies of the functions that use it.

#include <llvm/ADT/DenseMap.h>

#include <optional>

#include "matchers/source_index.h"

namespace vramscope {

/// For each function that is lost, the variables and functions that its text may name.
using LostBodies = llvm::DenseMap<const clang::FunctionDecl*, std::vector<const clang::ValueDecl*>>;

/// Empty unless such headers explain all of the errors, and none of those functions names CUDA.
std::optional<LostBodies> findLostBodies(clang::Sema& sema, SourceIndex& index,
                                         llvm::ArrayRef<ir::Diagnostic> errors);

}  // namespace vramscope
