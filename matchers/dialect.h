#pragma once

// What nvcc accepts and Clang does not, rewritten in memory so that every line keeps its number.

#include <llvm/ADT/StringRef.h>

#include <string>

namespace vramscope {

std::string inClangsDialect(llvm::StringRef source);

}  // namespace vramscope
