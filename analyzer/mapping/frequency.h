#pragma once

// How often the survey comes to a call path, as a formula of the inputs.

#include "analyzer/mapping/entry_runs.h"
#include "analyzer/mapping/formula_writer.h"

namespace vramscope {

/// Serves one entry. Where its formulas get too large, it gives none.
class Frequencies {
 public:
  Frequencies(const EntryRuns& runs, Map& map);

  /// Of `moments`, which are those of one call path. If `paths` is not empty, each counts only on
  /// those. If `sizes` is not, an input that makes one of them 0 is a call with nothing to do.
  Times of(llvm::ArrayRef<const Moment*> moments, llvm::ArrayRef<Cond> paths = {},
           llvm::ArrayRef<Value> sizes = {});
  /// The size of the first of `occurrences`, and of the one that stands for later turns.
  std::vector<FormulaId> sizesOf(llvm::ArrayRef<const Occurrence*> occurrences);
  /// Where nothing fails.
  Times success();

 private:
  /// The formulas of one call of the entry.
  struct Call {
    FormulaWriter writer;
    /// Of each turn that stands for many: the unknown that numbers them, and how many they are.
    llvm::DenseMap<TurnId, std::pair<FormulaId, FormulaId>> turns;
  };

  Call& callOf(Occasion occasion);
  FormulaWriter makeWriter(FormulaWriter::Namer nameOf, Occasion occasion);
  /// The occasion that Run::handedOn is of.
  Occasion lastOccasion() const;
  void prepareNextCall();
  /// Has `next_` take the state in a formula of that occasion from `before_`. False if it has none.
  bool bindState(FormulaId times);
  FormulaId count(Call& call, const Moment& moment, Cond when, Value size);
  std::pair<FormulaId, FormulaId> turnsOf(Call& call, TurnId id);
  /// Where a loop has no turn because an input is 0 or less, or because its range is empty.
  FormulaId idleness(Call& call, const Turn& turn);
  FormulaId emptiness(Call& call, Value size);
  /// The unknowns that a number is computed from, without those that only choose between numbers.
  std::vector<FormulaId> operandsOf(FormulaId number) const;
  /// A condition without the tests that only assertions and other failures make.
  Cond withoutFailures(Cond when);
  /// The same without those that only spare a request for no bytes.
  Cond withoutEmpty(Cond when, Value size);
  /// The constant that a term is when `part` of it is 0, or null.
  Value atZero(Value term, Value part, llvm::DenseMap<Value, Value>& known);
  bool isAbridged(const Moment& moment) const;
  /// What `write` gives, or nothing once a budget has been hit.
  std::vector<FormulaId> withinBudget(llvm::function_ref<std::vector<FormulaId>()> write);

  const EntryRuns& runs_;
  const History& history_;
  Terms& terms_;
  Map& map_;
  Formulas formulas_;
  Origins origins_;
  std::array<std::optional<Call>, kOccasions> calls_;
  /// That call twice in a row, each time with inputs of its own.
  std::optional<Call> before_;
  std::optional<Call> next_;
  llvm::DenseMap<uint32_t, Cond> simplified_;
  bool isExhausted_;
};

}  // namespace vramscope
