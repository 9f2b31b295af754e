#pragma once

// The memory that outlives a call of a library, in a form in which two moments can be compared.
//
// A heap object or a block is known by the pointers that lead to it, and not by its identity. So a
// cache that has been freed and filled again is in the state that it was in before.

#include <llvm/ADT/MapVector.h>

#include "analyzer/state/memory.h"

namespace vramscope {

struct Snapshot {
  /// The key of a location is a hash of its root and of the offsets that lead there.
  using Key = uint64_t;
  /// Values that cannot be told apart by any code have one kind.
  using Kind = uint64_t;
  /// The kind of memory whose content is unknown. It includes every other.
  static constexpr Kind kUnknown = 0;

  struct Content {
    Kind kind = kUnknown;
    Cond when;
    Value value = nullptr;    ///< Null for what is not the value of a cell.
    Value address = nullptr;  ///< Of that cell.
  };
  /// Where it has no content, a location is as it was before any code wrote to it.
  struct Location {
    llvm::SmallVector<Content, 2> contents;
    Key parent = 0;  ///< The location that points to its object; 0 within a root.
  };

  /// Of all that `roots` lead to on `paths`. Each symbol of `intervals` stands for any value within
  /// its bounds.
  static Snapshot take(const Memory& memory, Terms& terms, llvm::ArrayRef<ObjectId> roots,
                       Cond paths, const llvm::DenseSet<Value>& intervals);

  Cond paths;
  llvm::MapVector<Key, Location> locations;
  /// The unknowns that memory holds, and that a later call can therefore test again.
  llvm::DenseSet<SymbolId> held;
};

/// The paths on which a location of `after` may hold what it did not hold in `before`.
Cond changeAt(const Snapshot& before, const Snapshot& after, Snapshot::Key key);
/// Whether any location may, on any path.
bool mayHaveChanged(const Snapshot& before, const Snapshot& after, Terms& terms);

/// Whether each state that `after` can be in is one that `before` can be in. The atoms that
/// `isFree` accepts only select a state, so the two may need other values of them. False is always
/// safe.
bool includes(const Snapshot& before, const Snapshot& after, Terms& terms,
              llvm::function_ref<bool(AtomId)> isFree);

}  // namespace vramscope
