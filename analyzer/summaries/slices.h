#pragma once

// The part of some code that bears on one of its results, as a hash that is the same in two
// revisions if that part is. Like a summary, a slice ignores the order of statements. It tells
// apart the variables that nothing points to, and takes all other memory for one.

#include "analyzer/ir/hashes.h"
#include "analyzer/summaries/summaries.h"

namespace vramscope {

/// Two hashes of one thing. A member, a global or an input counts by its name in one and by its
/// place in the other, so one of them survives a renaming and the other a new layout.
struct Fingerprint {
  ir::Hash byName = 0;
  ir::Hash byPlace = 0;

  bool isEmpty() const { return *this == Fingerprint(); }
  bool operator==(const Fingerprint&) const = default;
  void add(Fingerprint part) {
    byName = llvm::stable_hash_combine(byName, part.byName);
    byPlace = llvm::stable_hash_combine(byPlace, part.byPlace);
  }
  template <class... Numbers>
  void addNumbers(Numbers... numbers) {
    (add({static_cast<ir::Hash>(numbers), static_cast<ir::Hash>(numbers)}), ...);
  }
};

class Slices {
 public:
  struct Slice {
    Fingerprint code;                 ///< With all that it calls.
    llvm::SetVector<uint32_t> slots;  ///< The variables that it uses, as it comes to them.
    bool usesMemory = false;
  };

  Slices(const Program& program, Summaries& summaries) : program_(program), summaries_(summaries) {}

  /// Of a statement or the body of a function: what bears on the variable in `slot`, or else on
  /// memory and on what is returned.
  const Slice& of(FunctionId function, ir::NodeId code, std::optional<uint32_t> slot = {});

 private:
  /// A slice without the code of its callees.
  struct Part : Slice {
    llvm::SetVector<FunctionId> callees;
  };
  class Slicer;
  using Key = std::tuple<FunctionId, ir::NodeId, std::optional<uint32_t>>;

  const Part& partOf(const Key& key);

  const Program& program_;
  Summaries& summaries_;
  std::map<Key, Part> parts_;
  std::map<Key, Slice> slices_;
};

}  // namespace vramscope
