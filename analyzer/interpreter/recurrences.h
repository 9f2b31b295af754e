#pragma once

// What the turns of a loop hand on to each other, found by guessing and checking.
//
// Each carried cell has a hypothesis: a set of values that it lies in whenever a turn begins. The
// turn is run on those sets. If it leaves some cell outside its set, or changes a cell that had
// none, the hypotheses widen and the turn is run again. They hold once nothing widens.

#include <llvm/ADT/MapVector.h>

#include "analyzer/state/transaction.h"

namespace vramscope {

struct Recurrence {
  enum class Kind : uint8_t {
    Gain,     ///< A number that gains between `low` and `high` in each turn.
    Range,    ///< A number between `low` and `high`, or its first value.
    Any,      ///< Any number of its type.
    Stride,   ///< A pointer that moves by between `low` and `high` bytes in each turn.
    Targets,  ///< A pointer that has its first value or one of `targets`.
    Havoc,    ///< Anything at all.
  };

  Kind kind = Kind::Any;
  const ir::Node* node = nullptr;  ///< That writes the cell.
  Scalar type;
  Wide low = 0;
  Wide high = 0;
  llvm::SmallVector<Value, 2> targets;
  bool anyTarget = false;  ///< It may also point to something that is not known.
  bool onlyIfNull = true;  ///< It takes other targets only where it starts out null.
  uint8_t widenings = 0;
  uint32_t number = 0;    ///< Tells it from the loop's other cells of the same name.
  Value first = nullptr;  ///< Its value when the summary begins,
  Value later = nullptr;  ///< and what stands for it in any turn.

  bool isSteady() const { return (kind == Kind::Gain || kind == Kind::Stride) && low == high; }
};

/// The hypotheses of one loop.
struct Hypotheses {
  llvm::MapVector<Value, Recurrence> cells;  ///< By address.
  /// Varying addresses, each with the elements that turns both read and write.
  llvm::SetVector<Value> arrays;
  llvm::SetVector<ObjectId> objects;  ///< Those of which no number is known.
};

class Recurrences {
 public:
  /// With `delaysWidening`, a number gets a range or two before it is given up.
  Recurrences(State& state, const ir::Node& loop, bool delaysWidening)
      : program_(state.workspace.program),
        terms_(state.run.terms),
        memory_(state.run.memory),
        history_(state.run.history),
        budget_(state.budget),
        stack_(state.stack),
        flow_(state.flow),
        inputs_(*state.inputs),
        store_(state.store),
        loop_(loop),
        delaysWidening_(delaysWidening) {}

  Hypotheses& hypotheses() { return hypotheses_; }
  /// Guesses from what the last turn did to a cell. It `repeats` unless it may be a first turn's
  /// doing alone.
  void guess(const Store::Change& change, bool repeats);
  /// Gives each cell its set. There are at most `turns` turns to come; null for any number.
  void assume(Value turns);
  /// Looks at what the turn did since `attempt` began. True when a hypothesis had to widen.
  bool widen(const Transaction& attempt, size_t firstAccess, bool leavesUnevenly);
  /// The hypotheses hold. Notes what the turn makes of each unknown that `assume` began it with,
  /// and what it leaves in arrays. `end` decides how many turns there are.
  void derive(size_t firstAccess, Value end);
  /// The first turn, counted from 0, in which one of the atoms from `begin` to `end` is known to
  /// change its truth.
  std::optional<Wide> firstChange(AtomId begin, AtomId end);
  /// What a steady cell holds after so many turns; null for another.
  Value after(const Recurrence& cell, Wide turns);
  /// The symbols of the last `assume` that gain the same in every turn.
  const std::vector<Value>& counters() const { return counters_; }
  /// The name that the source writes the cell under.
  std::string nameOf(const Recurrence& cell) const;

 private:
  using Interval = std::pair<Wide, Wide>;

  Value current(Value address) { return store_.peek(memory_.cell(address), flow_.path()); }
  /// Whether a turn leaves a value as it was, unless a CUDA call fails.
  bool isKept(Value before, Value now);
  /// Some bytes get an unknown that stands for their value in any turn.
  [[nodiscard]] Derivations::Scope carry(ObjectId id, Offsets at);
  Value symbolFor(const Recurrence& cell, Value witness, Interval range, Wide step);
  Value laterNumber(const Recurrence& cell, Value turns);
  Value laterPointer(const Recurrence& cell, Value turns);
  /// For a pointer that is given up: all that its known values lead to.
  AliasSetId aliasesOf(const Recurrence& cell);
  bool widenCell(Value address, const ir::Node* node, bool atOnce);
  /// Whether a turn has made a node that leads to the old one: alike, but the list has grown.
  bool isLinked(Value now, Value before);
  bool widenNumber(Recurrence& cell, bool isNew, Value before, Value now, bool atOnce);
  bool widenPointer(Recurrence& cell, bool isNew, Value before, Value now);
  /// Whether a value that was read can stand for what the turn leaves at an address.
  bool standsFor(Value read, Value address);
  bool widenArrays(size_t firstAccess);
  /// What `value` has gained over `start`, if it is computed from it by adding.
  std::optional<Interval> gainOf(Value value, Value start, int depth = 0);
  /// A term as `first + second * turn`.
  std::optional<Interval> asLine(Value term);

  const Program& program_;
  Terms& terms_;
  Memory& memory_;
  const History& history_;
  Budget& budget_;
  CallStack& stack_;
  PathState& flow_;
  Inputs& inputs_;
  Store& store_;
  const ir::Node& loop_;
  bool delaysWidening_;
  unsigned attempts_ = 0;
  Hypotheses hypotheses_;
  llvm::DenseMap<ObjectId, unsigned> firstWidened_;  ///< The attempt that first met a cell of each.
  llvm::DenseMap<Value, Interval> lines_;            ///< Of the symbols of steady cells.
  std::vector<Value> counters_;
  std::vector<DerivationId> carried_;
};

}  // namespace vramscope
