#pragma once

// The terms and conditions of a survey as the formulas of a map.

#include "analyzer/mapping/evidence.h"
#include "analyzer/mapping/fingerprints.h"

namespace vramscope {

class FormulaWriter {
 public:
  using Namer = std::function<std::string(const Symbol&)>;

  /// The unknowns from `firstSymbol` on come before their older namesakes. Throws BudgetExceeded
  /// once `formulas` has grown by `mostNodes`. `origins` gives the unknowns their shapes.
  FormulaWriter(const Program& program, const Run& run, Namer nameOf, Formulas& formulas,
                SymbolId firstSymbol, size_t mostNodes, Origins* origins = nullptr);

  /// Sizes do not overflow in a run that works, so theirs is the arithmetic of whole numbers.
  enum class Arithmetic : uint8_t { Wraps, Ideal };

  FormulaId of(Cond condition);
  FormulaId of(Value term, Arithmetic arithmetic = Arithmetic::Wraps);
  /// The symbol that an unknown stands for, or null.
  Value symbolOf(FormulaId unknown) const { return symbols_.lookup(unknown); }
  /// Where its value comes from.
  std::optional<Source> sourceOf(FormulaId unknown) const;
  /// Makes a symbol stand for a formula from now on.
  void bind(Value symbol, FormulaId formula);

 private:
  FormulaId translate(Value term, Arithmetic arithmetic);
  /// For `first + k` and `first + count`, in sums that do not wrap: `k` and `count`. So the turns
  /// of a loop do not depend on where it starts.
  std::optional<std::pair<FormulaId, FormulaId>> offsetsOf(Value here, Value end,
                                                           Arithmetic arithmetic);
  FormulaId ofAtom(const Atom& atom);
  FormulaId ofSymbol(Value term);
  FormulaId ofBinary(Value term, Arithmetic arithmetic);
  /// A bitwise operation or a shift, if arithmetic can say the same.
  std::optional<FormulaId> ofBits(Value term, FormulaId a, FormulaId b);
  FormulaId opaque(std::string name, Value term, llvm::ArrayRef<FormulaId> values);
  FormulaId wrapped(FormulaId value, Scalar type);
  /// The number that a global's initialiser puts where a symbol was read.
  std::optional<Number> initialOf(const Symbol& symbol) const;

  const Program& program_;
  const Run& run_;
  Namer nameOf_;
  Terms& terms_;
  Formulas& formulas_;
  Origins* origins_;
  SymbolId firstSymbol_;
  llvm::DenseMap<uint32_t, FormulaId> conditions_;
  std::array<llvm::DenseMap<Value, FormulaId>, 2> values_;
  llvm::DenseMap<FormulaId, Value> symbols_;
  size_t lastNode_;
};

}  // namespace vramscope
