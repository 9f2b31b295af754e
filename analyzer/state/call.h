#pragma once

#include "analyzer/program/program.h"

namespace vramscope {

/// A call whose arguments have been evaluated.
struct Call {
  const ir::Node& node;
  FunctionId id;
  const ir::Function& callee;
  Value place = nullptr;  ///< Where a result of class type goes.
  Value self = nullptr;
  llvm::ArrayRef<Value> arguments;
  llvm::ArrayRef<ir::NodeId> nodes;  ///< Of all the values passed; empty for a library's own call.
  const ir::Node* initializer = nullptr;

  size_t hidden() const { return (place != nullptr ? 1 : 0) + (self != nullptr ? 1 : 0); }
  /// The declared type of an argument; void beyond the last parameter.
  ir::TypeId parameterType(size_t argument) const {
    const size_t index = hidden() + argument;
    return index < callee.parameterCount ? callee.slots[index].type : 0;
  }
};

/// A value of a known type, for a library to pass to the user's code.
struct Typed {
  Value address;
  ir::TypeId type;
};

}  // namespace vramscope
