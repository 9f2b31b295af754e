#pragma once

// What went into the unknowns that stand for the work of code that was not run. To the interpreter
// such an unknown is any number. The gate must know more: two revisions agree on it only if the
// same code made it from the same values.

#include "analyzer/state/memory.h"

namespace vramscope {

using DerivationId = uint32_t;  ///< 0 for none.
using OverwriteId = uint32_t;   ///< Likewise.

/// What the program had put into some bytes of an object at one time.
struct Reading {
  ObjectId object = 0;
  Offsets at = Offsets::any();
  int64_t bytes = 1;
  Cond care;               ///< The paths that looked.
  OverwriteId latest = 0;  ///< Of the object.
  /// The writes to each cell, oldest first. One that always applies begins the next cell.
  llvm::SmallVector<Case, 1> writes;
  ir::NodeId load = 0;  ///< Of code that was not run: where it would read them, if that is known.

  bool isEmpty() const { return latest == 0 && writes.empty(); }
};

struct Derivation {
  FunctionId function = 0;
  ir::NodeId code = 0;  ///< A statement of the function, or its body; 0 if none is in sight.
  /// By slot: the arguments of the body, or the addresses of the variables around the statement.
  llvm::SmallVector<Value, 0> slots;
  llvm::SmallVector<Reading, 0> reads;
  llvm::SmallVector<Case, 0> values;  ///< Whatever else went in, and where it did.
};

/// Code may have written some bytes, or left them as they were.
struct Overwrite {
  Reading before;
  OverwriteId previous = 0;  ///< Of the same object.
  DerivationId by = 0;
};

class Derivations {
 public:
  /// Only the survey keeps any.
  void keep() { isKept_ = true; }
  bool isKept() const { return isKept_; }

  /// Of code that is not in sight, and is given nothing that the program has set.
  DerivationId ofUnseenCode() const { return isKept_ ? kUnseenCode : 0; }
  DerivationId add(Derivation derivation);
  Derivation& operator[](DerivationId id) { return all_[id]; }
  const Derivation& operator[](DerivationId id) const { return all_[id]; }
  const Overwrite& overwrite(OverwriteId id) const { return overwrites_[id]; }
  DerivationId ofSymbol(SymbolId id) const { return symbols_.lookup(id); }
  /// Of the unknown pointer that an object stands for.
  DerivationId ofObject(ObjectId id) const { return objects_.lookup(id); }
  /// The function that a term of the form Apply stands for, if it has a body.
  std::optional<FunctionId> ofFormula(Value formula) const;

  /// While it lives, the unknowns that are made and the bytes that are given up come of one
  /// derivation. It does nothing for 0.
  class Scope {
   public:
    Scope(Derivations& all, const Terms& terms, const Memory& memory, DerivationId id);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    Derivations& all_;
    const Terms& terms_;
    const Memory& memory_;
    DerivationId outer_;
    size_t symbols_;
    size_t objects_;
  };
  DerivationId current() const { return current_; }

  bool isOverwritten(ObjectId id) const { return latest_.lookup(id) != 0; }
  Reading read(const Memory& memory, ObjectId id, Offsets at, int64_t bytes, Cond care) const;
  void noteOverwrite(Reading before, DerivationId by);
  /// The object begins a new life.
  void forget(ObjectId id) { latest_.erase(id); }
  void noteFormula(Value formula, FunctionId id) { formulas_[formula->bare->value] = id; }

  size_t checkpoint() const { return standing_.size(); }
  void restore(size_t checkpoint);

 private:
  static constexpr DerivationId kUnseenCode = 1;

  bool isKept_ = false;
  DerivationId current_ = 0;
  std::deque<Derivation> all_{Derivation{}, Derivation{}};
  std::deque<Overwrite> overwrites_{Overwrite{}};
  std::vector<OverwriteId> standing_;  ///< Those that were not rolled back.
  llvm::DenseMap<ObjectId, OverwriteId> latest_;
  llvm::DenseMap<SymbolId, DerivationId> symbols_;
  llvm::DenseMap<ObjectId, DerivationId> objects_;
  llvm::DenseMap<int64_t, FunctionId> formulas_;  ///< By name.
};

}  // namespace vramscope
