#pragma once

// A run follows every call path, and their number can be exponential in the size of the code. In an
// entry with too many, some functions are *shared*: each is mapped once, as an entry of its own,
// and its callers apply its summary. Their call paths then form a graph, not a tree.

#include <llvm/ADT/DenseSet.h>

#include "analyzer/program/program.h"

namespace vramscope {

/// A closure, a constructor or a destructor means little without its caller.
bool canBeEntry(const Program& program, FunctionId id);

class Sharing {
 public:
  Sharing() = default;
  /// Decides by the call graph alone, so inputs and the order of entries play no part.
  Sharing(const Program& program, llvm::ArrayRef<FunctionId> entries, uint64_t mostPaths);

  /// Whether the runs of an entry pass over the shared functions.
  bool appliesTo(FunctionId entry) const { return large_.contains(entry) || isShared(entry); }
  bool appliesToAny() const { return !large_.empty(); }
  bool isShared(FunctionId id) const { return shared_.contains(id); }

 private:
  llvm::DenseSet<FunctionId> large_;
  llvm::DenseSet<FunctionId> shared_;
};

}  // namespace vramscope
