#pragma once

// What the Store has noticed about the writes of one run.

#include <llvm/ADT/MapVector.h>

#include "analyzer/state/memory.h"
#include "analyzer/state/paths.h"

namespace vramscope {

/// A cell of what outlives a call, which that call has changed and may yet set back.
struct Loan {
  Case first;  ///< Its first write.
  Value before = nullptr;
  uint32_t begin = 0;
  uint32_t end = 0;  ///< The times of its first and last write.
};

using Loans = llvm::MapVector<Value, Loan>;  ///< By address.

struct WriteLog {
  /// For each block and handle, the paths on which code that is not followed has its address.
  llvm::DenseMap<ObjectId, Cond> escapes;
  Cond crashes;  ///< The paths that write or call through a null pointer from the caller.

  /// The calls whose own code writes to what outlives the entry's call. Only the run itself can
  /// read these paths: they are not renumbered.
  llvm::DenseSet<PathId> changing;
  /// Those that write a global which holds only numbers are here instead, with its `typeKey`.
  llvm::DenseSet<std::pair<PathId, uint64_t>> counting;
  llvm::DenseSet<ir::NodeId> changingLoops;  ///< The loops with CUDA calls that do so.
  /// Of the latest call of the steady run. Other runs note none.
  std::optional<Loans> loans;

  Cond escaped(ObjectId id) const { return escapes.lookup(id); }
};

}  // namespace vramscope
