#pragma once

// The points-to graph of one function or statement. It is sensitive to fields and not to flow: a
// load sees every store to its place, and what that held before the code began.
//
// Two referents may be one object, as when a function is given one pointer twice. The graph need
// not know. Whoever binds it to other memory repeats that until the stores bring nothing new.

#include <llvm/ADT/MapVector.h>

#include "analyzer/summaries/summary.h"

namespace vramscope {

class PointsTo {
 public:
  /// How a variable of the function relates to the code.
  enum class Slot : uint8_t {
    Own,        ///< Its life lies within the code.
    Parameter,  ///< The same, but it begins with the caller's value.
    Outer,      ///< It is there before and after.
  };

  PointsTo(Referents& referents, std::vector<Slot> slots)
      : referents_(referents), slots_(std::move(slots)) {}

  Pointers load(const Pointers& from);
  /// Only what the code itself has stored. That is all for an integer that is not used as a
  /// pointer.
  Pointers stored(const Pointers& from) const;
  /// All that `from` leads to, through one pointer or more.
  Pointers reach(const Pointers& from);
  void store(const Pointers& to, const Pointers& values);

  /// These take all of `how` but its place.
  void write(const Pointers& to, Write how);
  void expose(const Pointers& to, Write how);
  void read(const Pointers& from, int64_t bytes, ir::NodeId load = 0);

  /// Grows whenever a load may give more than before, or the summary does.
  uint64_t version() const { return version_; }
  /// Halves the detail that new facts may have. That ends the search for a recursion's fixpoint.
  void coarsen() { detail_ /= 2; }

  bool isCoarse() const { return detail_ == 0; }

  /// Fills in the reads, writes and links, and translates `summary.uses`. The code's own objects
  /// become one Fresh referent, or are dropped if nothing outside can lead to them.
  void exportTo(Summary& summary);

 private:
  struct Stored {
    Offsets at;
    Pointers values;
    bool isMerged = false;
  };

  /// The writes to each referent.
  class Writes {
   public:
    bool add(Write write, size_t detail);
    std::vector<Write> all() const;

   private:
    using Key = std::tuple<Offsets, int64_t, Content, bool, bool>;
    struct Entry {
      std::map<Key, ir::NodeId> parts;
      std::optional<Content> whole;  ///< Stands for more parts than are kept apart.
    };
    llvm::MapVector<const Referent*, Entry> entries_;
  };

  bool isOutside(const Referent* referent) const;
  bool hasOlderContent(const Referent* referent) const;
  void addStored(const Pointer& from, Pointers& into) const;
  bool isToBeMerged(const Pointers& pointers) const;
  /// A pointer to all that a new object leads to, which is then said to hold these.
  Pointers merged(const Pointers& pointers);
  Pointers widened(Pointers pointers);
  const Referent* loadedFrom(const Pointer& from);
  void link(const Pointer& from, const Pointers& values);

  Referents& referents_;
  std::vector<Slot> slots_;
  llvm::MapVector<const Referent*, llvm::SmallVector<Stored, 1>> stores_;
  /// For an object of the code's own that is stored outside: how other names may lead to it.
  llvm::DenseMap<const Referent*, Pointers> aliases_;
  llvm::SetVector<const Referent*> merged_;
  llvm::DenseSet<const Referent*> loaded_;
  llvm::DenseMap<const Referent*, size_t> loadedBelow_;  ///< By root.
  Writes writes_;
  Writes exposed_;
  Writes reads_;
  size_t detail_ = 128;  ///< The loads below one root, and the writes to one referent.
  uint64_t version_ = 0;
  uint64_t work_ = 0;
};

}  // namespace vramscope
