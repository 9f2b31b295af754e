#pragma once

// What the code of a kernel may do beyond touching the memory that it is given.

#include "analyzer/mapping/evidence.h"

namespace vramscope {

struct KernelTraits {
  /// It stores a pointer outside its own variables, or turns one into a number.
  bool keepsPointers = false;
  /// It reads a pointer from memory that is not its own.
  bool followsPointers = false;
  /// It has a loop that counts nothing, and so may spin until other work or the host ends it.
  bool mayWait = false;
};

class KernelScanner {
 public:
  explicit KernelScanner(const Program& program) : program_(program) {}

  /// Empty if the launch's kernel is not known, or its code was not read.
  std::optional<KernelTraits> traitsOf(const Occurrence& launch);

 private:
  struct Summary : KernelTraits {
    /// The parameters through which it stores pointers, and those through which it reads them.
    llvm::SmallVector<size_t, 1> storesThrough;
    llvm::SmallVector<size_t, 1> readsThrough;
  };
  class Scan;

  Summary summaryOf(const DeviceCode::Module& module, const ir::Function& function);

  const Program& program_;
  llvm::DenseMap<const ir::Function*, Summary> known_;
};

}  // namespace vramscope
