#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/SparseBitVector.h>
#include <llvm/Support/Allocator.h>

#include <array>
#include <deque>
#include <optional>
#include <unordered_map>

#include <functional>
#include "analyzer/symbolic/term.h"

namespace vramscope {

/// A name that the source gives to a value.
struct Name {
  std::string text;
  ir::Position at;
  uint64_t site = 0;  ///< Where it was given, by call path; 0 when the name is only inferred.
  bool isParameter = false;
  bool isOpaque = false;  ///< It comes out of a summarised loop, and no formula describes it.
};

/// `left op right`, on the mathematical values. `op` is Less or Equal.
struct Atom {
  ir::Operator op;
  Value left;
  Value right;
};

/// Makes terms and the conditions between them. Arithmetic has C++'s semantics, and signed
/// overflow wraps. The methods are grouped by the file that defines them.
class Terms {
 public:
  Terms();

  Logic& logic() { return logic_; }
  void limit(const Limits& limits) {
    logic_.limit(limits);
    mostTerms_ = limits.terms;
  }

  // terms.cpp
  Value constant(Wide value, Scalar type);
  Value size(Wide value) { return constant(value, kSize); }
  Value real(double value, Scalar type);
  Value marker(Form form, int64_t value = 0) { return intern({.form = form, .value = value}); }
  /// The result of code that yields none.
  Value nothing() const { return nothing_; }
  Value address(ObjectId object, int64_t offset = 0, Value variable = nullptr);
  Value symbol(Symbol symbol, Scalar type);
  Value symbol(Symbol symbol, Scalar type, Wide low, Wide high);
  Value named(Name name, Value value);
  /// `instance` tells functions of one name apart.
  Value apply(const std::string& function, llvm::ArrayRef<Value> arguments, Scalar type,
              uint64_t instance = 0);
  Value withNarrowing(Value value, uint32_t narrowing);
  Value choice(Cond when, Value a, Value b);
  Value boolean(Cond when) { return choice(when, constant(1, kBool), constant(0, kBool)); }
  /// The value that the last of `writes` to apply gives, wherever `care` holds.
  Value latest(llvm::ArrayRef<Case> writes, Cond care);

  Symbol& symbolOf(Value term) { return symbols_[term->bare->value]; }
  const Name& nameOf(Value term) const { return names_[term->value]; }
  size_t symbolCount() const { return symbols_.size(); }
  Symbol& symbolAt(SymbolId id) { return symbols_[id]; }

  // arithmetic.cpp
  /// Both operands have `type`, except the right one of a shift. Not for comparisons. Division by
  /// zero gives Undefined.
  Value binary(ir::Operator op, Value a, Value b, Scalar type);
  Value add(Value a, Value b) { return binary(ir::Operator::Add, a, b, a->type); }
  Value subtract(Value a, Value b) { return binary(ir::Operator::Subtract, a, b, a->type); }
  Value multiply(Value a, Value b) { return binary(ir::Operator::Multiply, a, b, a->type); }
  Value cast(Value a, Scalar type);
  /// `pointer` moved by `index` steps of `stride` bytes.
  Value advance(Value pointer, Value index, int64_t stride);
  Value advance(Value pointer, int64_t bytes);
  /// `a - b` in steps of `stride` bytes; null unless they point into the same objects.
  Value distance(Value a, Value b, int64_t stride);
  /// The least and the most that an integer can be where `care` holds.
  std::pair<Wide, Wide> boundsOf(Value term, Cond care, int depth = 0);
  /// A number that divides every value of the term; 0 for the constant 0.
  static uint64_t multipleOf(Value term);

  // comparison.cpp
  Cond compare(ir::Operator op, Value a, Value b);
  Cond less(Value a, Value b) { return compare(ir::Operator::Less, a, b); }
  Cond equal(Value a, Value b) { return compare(ir::Operator::Equal, a, b); }
  Cond truth(Value value);
  /// A comparison as a value, which reads as it was written.
  Value comparison(ir::Operator op, Value a, Value b);
  /// What the order of numbers says about the atoms of `condition`: `x < 5` implies `x < 9`.
  Cond axioms(Cond condition);
  bool possible(Cond condition);
  /// A condition that equals `when` within `care`, on as few atoms as can be; data's go first.
  Cond minimize(Cond when, Cond care);
  size_t atomCount() const { return atoms_.size(); }
  const Atom& atomAt(AtomId id) const { return atoms_[id]; }
  /// Whether the code has compared a term with some constant other than 0.
  bool isBounded(Value term) const;
  /// Notes that `condition` reads as `label`, and finds such readings.
  void label(Cond condition, Value label);
  Value labelOf(Cond condition) const { return labels_.lookup(condition.id()); }
  llvm::ArrayRef<Cond> labelledWith(AtomId newest) const;

  // rewriting.cpp
  /// The values that a term can have within `care`, none of them a Choice.
  llvm::SmallVector<Case, 2> cases(Value term, Cond care);
  /// The Addresses among them, under whatever conditions. This costs no operation on conditions.
  llvm::ArrayRef<Value> addressesIn(Value term);
  /// Sets what is called when a term has more values than `cases` gives.
  void onLostCases(std::function<void()> notice) { onLostCases_ = std::move(notice); }
  /// Arithmetic and indexing go into the branches of a choice among constants up to this weight.
  void foldUpTo(uint32_t weight) { foldedWeight_ = weight; }
  /// Resolves the choices at the top of a term that `care` decides; `simplify` those at any depth.
  Value resolve(Value term, Cond care);
  Value simplify(Value term, Cond care);
  /// The term in the first of the turns that it stands for.
  Value representative(Value term);
  using SymbolSet = llvm::SmallSetVector<SymbolId, 8>;
  /// Adds the symbols that a term or condition depends on, looking through derived ones.
  void collectSymbols(Value term, SymbolSet& into);
  void collectSymbols(Cond condition, SymbolSet& into);
  /// Whether an atom depends on some symbol that `test` accepts.
  bool dependsOn(AtomId atom, llvm::function_ref<bool(SymbolId)> test);

 private:
  /// A place in the table of terms, which is open addressed.
  struct Slot {
    uint64_t hash = 0;
    Value term = nullptr;
  };
  using Rewritten = llvm::DenseMap<Value, Value>;

  Value intern(const Term& term);
  Value insert(const Term& term, uint64_t hash);
  /// A term that is known to be new.
  Value make(const Term& term);
  /// `shown` as the readable face of `bare`.
  Value show(Term shown, Value bare);
  Value bareChoice(Cond when, Value a, Value b);
  Value bareBinary(ir::Operator op, Value a, Value b, Scalar type);
  Value identity(ir::Operator op, Value a, Value b, Scalar type);
  Value bareCast(Value a, Scalar type);
  /// Turns a choice among many places in one object into one place with a choice of offsets.
  Value mergeOffsets(Value pointer);
  Value mapChoice(Value term, llvm::function_ref<Value(Value)> leaf);
  Cond bareCompare(ir::Operator op, Value a, Value b);
  Value applyNamed(uint32_t name, llvm::ArrayRef<Value> arguments, Scalar type);
  Cond compareAddresses(ir::Operator op, Value a, Value b);
  Cond compareNumbers(ir::Operator op, Value a, Value b);
  Cond atom(ir::Operator op, Value a, Value b);
  Value rewrite(Value term, Rewritten& done, llvm::function_ref<Value(Value)> replace);
  using Symbols = llvm::SparseBitVector<>;
  const Symbols& symbolsOf(AtomId atom);
  struct Gathered {
    llvm::SmallVector<SymbolId> operands;
    Symbols tested;
    // What has been looked at:
    llvm::SmallDenseSet<Value, 16> terms;
    Diagrams::Seen nodes;
  };
  void gatherSymbols(Value term, Gathered& found);

  /// The atoms that compare one term with constants, and how they constrain each other.
  struct Thresholds {
    llvm::SmallVector<AtomId, 2> atoms;
    Cond axioms = Cond::of(true);
  };

  Logic logic_;
  llvm::BumpPtrAllocator arena_;
  std::vector<Slot> interned_{1024};
  uint32_t termCount_ = 0;
  uint64_t mostTerms_ = Limits().terms;
  size_t internedCount_ = 0;
  /// The first few fixed Addresses in each object. Most objects are new and have no more, and a
  /// look into `interned_` would miss the processor's cache.
  std::vector<std::array<Value, 6>> firstAddresses_;
  std::array<Value, 1024> recentConstants_{};
  std::deque<Symbol> symbols_;
  std::deque<Name> names_;
  llvm::DenseMap<std::pair<uint64_t, Value>, uint32_t> nameIds_;
  std::vector<Atom> atoms_;
  llvm::DenseMap<std::tuple<int, Value, Value>, Cond> comparisons_;
  llvm::DenseMap<Value, Thresholds> thresholds_;
  llvm::DenseMap<uint32_t, Cond> axioms_;
  llvm::DenseMap<uint32_t, Value> labels_;
  llvm::DenseMap<AtomId, llvm::SmallVector<Cond, 1>> labelled_;
  Rewritten representatives_;
  std::unordered_map<AtomId, Symbols> atomSymbols_;
  llvm::DenseMap<Value, llvm::ArrayRef<Value>> addresses_;
  std::function<void()> onLostCases_;
  uint32_t foldedWeight_ = 15;
  Value nothing_ = marker(Form::Absent);
};

/// The values at the ends of choices, without markers.
llvm::SmallSetVector<Value, 8> alternativesOf(llvm::ArrayRef<Value> values);

/// A term without the conversions that keep its value.
Value withoutWidening(Value term);

}  // namespace vramscope
