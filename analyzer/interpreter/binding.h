#pragma once

// Binds the referents of a summary to the memory of a run, as it is before the summary is applied.

#include "analyzer/state/store.h"
#include "analyzer/summaries/summary.h"

namespace vramscope {

class Binding {
 public:
  struct Target {
    Value address;
    Offsets at;  ///< From that address.
    Cond when;
  };

  /// What some pointers may be.
  struct Targets {
    llvm::SmallMapVector<std::pair<Value, int64_t>, Target, 2> places;
    llvm::SmallSetVector<Value, 1> functions;
    bool mayBeNull = false;
    bool mayBeNew = false;  ///< Memory that the summarised code makes, or that was lost sight of.
    bool mayBeForeign = false;  ///< What the caller or unseen code has given, and nothing has read.

    llvm::SmallSetVector<AliasSetId, 1> aliasSets;  ///< Whose members are among the places.

    /// These return whether there are more targets than before.
    bool add(Target target);
    bool add(const Targets& more);
    Targets operator+(Offsets by) const;
    auto all() const { return llvm::make_second_range(places); }
  };

  /// `root` gives the address of a Slot, a Global or the Handled referent, or null. If `arguments`
  /// is not null, it has the values of the slots instead.
  Binding(const Summary& summary, Terms& terms, Store& store, const Inputs& inputs, Budget& budget,
          Cond paths, llvm::function_ref<Value(const Referent&)> root,
          const llvm::ArrayRef<Value>* arguments);

  Targets of(const Pointer& pointer);
  Targets of(const Pointers& pointers);
  /// The pointers that a place holds now, or that the code may store there.
  Targets load(const Targets& from);
  /// Whether it does not tell apart what the summary's variables lead to.
  bool isCoarse() const { return everything_.has_value(); }
  /// Whether a coarse binding takes a referent for any of the objects that the summary leads to.
  bool isEverything(const Referent* referent) const {
    return everything_ && referent->from != nullptr && !isArgument(referent);
  }
  /// What the memory that the code makes may point to.
  const Targets& heldByNew() const { return heldByNew_; }
  /// The offsets that a target may have within its object.
  Offsets offsetsOf(const Target& target) const;

 private:
  bool isArgument(const Referent* referent) const {
    return referent->from != nullptr && referent->from->kind == Referent::Kind::Slot &&
           arguments_ != nullptr;
  }
  Targets of(const Referent* referent);
  Targets reach(Targets from);
  Targets everythingOf(const Summary& summary);
  void addValue(Value value, Cond when, Targets& into);
  void addCells(ObjectId id, Offsets at, Cond when, Targets& into);
  /// An iterator that has been moved may be at any entry of its table.
  Targets withSiblings(Targets targets);

  Terms& terms_;
  Store& store_;
  const Memory& memory_;
  const Inputs& inputs_;
  Budget& budget_;
  Cond paths_;
  llvm::function_ref<Value(const Referent&)> root_;
  const llvm::ArrayRef<Value>* arguments_;
  llvm::DenseMap<const Referent*, Targets> bound_;
  llvm::DenseMap<ObjectId, std::map<Offsets, Targets>> stored_;  ///< By the summary's links.
  /// The links that may store to many places share one set of values.
  llvm::DenseMap<ObjectId, Offsets> storedWidelyAt_;
  Targets storedWidely_;
  Targets heldByNew_;
  llvm::SmallDenseSet<AliasSetId> closed_;
  /// Of a large summary in a run that widens: one answer for all that loads lead to.
  std::optional<Targets> everything_;
};

}  // namespace vramscope
