#pragma once

// Tensors as values of inputs: `x=float16[8,2048]`.

#include <llvm/ADT/StringRef.h>

#include "analyzer/options.h"

namespace vramscope {

/// Whether a value has the form of a tensor. A Setting keeps it as its enumerator.
bool isTensor(llvm::StringRef value);

/// Puts the settings of a tensor's sizes and type in the place of each tensor. Throws UserError.
std::vector<Setting> withTensorsSpelledOut(std::span<const Setting> settings);

}  // namespace vramscope
