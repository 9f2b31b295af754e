#pragma once

// HIP has CUDA's functions under other names, so its code is read through the same tables.

#include <llvm/ADT/StringRef.h>

#include <string>

namespace vramscope::hip {

/// HIP's name for one of CUDA's, or of its libraries'. Empty if there is none.
std::string nameFor(llvm::StringRef cudaName);
/// CUDA's name for one of HIP's runtime; any other name stays.
std::string cudaNameOf(llvm::StringRef name);
/// A sentence with HIP's names for those of CUDA's runtime.
std::string reworded(llvm::StringRef text);

}  // namespace vramscope::hip
