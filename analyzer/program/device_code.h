#pragma once

// The code that runs on the card. It is kept apart from the host's, unit by unit.

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringMap.h>

#include <deque>

#include "analyzer/ir/unit.h"

namespace vramscope {

class DeviceCode {
 public:
  struct Module {
    const ir::Unit& code;
    llvm::DenseMap<ir::StringId, const ir::Function*> functions;
    llvm::DenseMap<ir::StringId, const ir::Global*> globals;
  };
  struct Kernel {
    const Module* module = nullptr;
    const ir::Function* function = nullptr;  ///< Null if its code was not read.
  };
  /// What the kernels make the driver set aside.
  struct Needs {
    uint64_t stack = 0;      ///< The bytes of the arrays and structs of one thread.
    uint64_t sureStack = 0;  ///< Of those that are too large for its registers.
    bool heap = false;
    bool launches = false;
  };

  DeviceCode() = default;
  explicit DeviceCode(std::span<const ir::Unit* const> units);

  Kernel find(llvm::StringRef link) const { return kernels_.lookup(link); }
  /// The most that any kernel needs.
  Needs needs() const;

 private:
  std::deque<Module> modules_;
  llvm::StringMap<Kernel> kernels_;
};

}  // namespace vramscope
