#pragma once

// Counts and sizes as functions of the inputs, in a form that a map can store and that the gate can
// compare across revisions. All values are whole numbers; a test is 1 or 0.

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace vramscope {

using Number = std::variant<int64_t, uint64_t, double>;
/// Holds every value of every C++ integer type up to 64 bits, and their sums.
__extension__ using Wide = __int128;

/// An index into a list of nodes. The first two are the numbers 0 and 1.
using FormulaId = unsigned;

enum class FormulaOp : uint8_t {
  Constant,  ///< `low`.
  // Unknowns, each between `low` and `high`:
  Input,     ///< What the caller, the user or the card decides.
  Data,      ///< What the program reads or works out, from the call or the values `a`.
  Function,  ///< Has one value wherever `name` and the values `a` are the same.
  Turns,     ///< Of a loop that goes on while the formulas `a` hold.

  List,  ///< `a`, then `b`. It has no value of its own.
  Add,
  Subtract,
  Multiply,
  Divide,  ///< As in C++.
  Remainder,
  Wrap,  ///< `a`, brought between `low` and `high` as a conversion would.
  Less,
  Equal,
  If,      ///< `b` where `a` is not 0, else `c`.
  Sum,     ///< Of `c`, while the unknown `a` counts from 0 to just below `b`.
  Such,    ///< `a`, in runs of which `b` holds.
  Unless,  ///< `a`. Where `b` holds, the call has no work to do.
};

struct FormulaNode {
  FormulaOp op = FormulaOp::Constant;
  // Earlier nodes:
  FormulaId a = 0;
  FormulaId b = 0;
  FormulaId c = 0;
  Number low = uint64_t{0};
  Number high = uint64_t{0};
  std::string name;
  /// Of an Input: a hash of what no renaming changes. Of another unknown: two hashes of the code
  /// and the values that it comes of, by their names and by their places. It may be empty.
  std::string shape;
  unsigned ordinal = 0;           ///< Orders the unknowns of one name.
  std::optional<Number> initial;  ///< Of a global, until something sets it.

  bool isUnknown() const { return op >= FormulaOp::Input && op <= FormulaOp::Turns; }
  bool isFlag() const { return low == Number(uint64_t{0}) && high == Number(uint64_t{1}); }
  auto operator<=>(const FormulaNode&) const = default;
};

Number toNumber(Wide value);
Wide toWide(const Number& number);

/// Adds nodes to a list. Equal nodes that it makes are one, and constants are folded.
class Formulas {
 public:
  explicit Formulas(std::vector<FormulaNode>& nodes);

  const FormulaNode& operator[](FormulaId id) const { return nodes_[id]; }
  size_t size() const { return nodes_.size(); }
  std::optional<Wide> valueOf(FormulaId id) const;

  FormulaId make(FormulaNode node);
  FormulaId make(FormulaOp op, FormulaId a, FormulaId b, FormulaId c = 0) {
    return make({.op = op, .a = a, .b = b, .c = c});
  }
  FormulaId number(Wide value);
  /// Data that is like no other.
  FormulaId fresh(Wide low, Wide high);
  FormulaId function(std::string name, llvm::ArrayRef<FormulaId> values, Wide low, Wide high);
  FormulaId turns(llvm::ArrayRef<FormulaId> tests);
  /// A Sum. Where `each` tests the index only against bounds, it is written as plain arithmetic.
  FormulaId sum(FormulaId index, FormulaId turns, FormulaId each);
  FormulaId list(llvm::ArrayRef<FormulaId> values);
  FormulaId add(FormulaId a, FormulaId b) { return make(FormulaOp::Add, a, b); }
  FormulaId subtract(FormulaId a, FormulaId b) { return make(FormulaOp::Subtract, a, b); }
  FormulaId times(FormulaId a, FormulaId b) { return make(FormulaOp::Multiply, a, b); }
  FormulaId less(FormulaId a, FormulaId b) { return make(FormulaOp::Less, a, b); }
  FormulaId choose(FormulaId test, FormulaId a, FormulaId b) {
    return make(FormulaOp::If, test, a, b);
  }
  FormulaId negation(FormulaId test) { return choose(test, 0, 1); }
  FormulaId both(FormulaId a, FormulaId b) { return choose(a, b, 0); }
  FormulaId either(FormulaId a, FormulaId b) { return choose(a, 1, b); }

  /// `root` with `to` in the place of `from`. What an unknown is made from stays as it is.
  FormulaId substitute(FormulaId root, FormulaId from, FormulaId to);

 private:
  std::optional<FormulaId> fold(const FormulaNode& node);
  /// The sum of `each` while `index` counts from `first` to just below `end`.
  std::optional<FormulaId> closedSum(FormulaId index, FormulaId first, FormulaId end,
                                     FormulaId each, unsigned splits);

  std::vector<FormulaNode>& nodes_;
  /// Nodes that are only an operation and its operands, which most are; and the others.
  llvm::DenseMap<std::tuple<uint8_t, FormulaId, FormulaId, FormulaId>, FormulaId> operations_;
  std::map<FormulaNode, FormulaId> known_;
  llvm::DenseMap<std::pair<unsigned, uint64_t>, FormulaId> numbers_;  ///< By sign and bits.
};

/// The nodes that `roots` are made of, in order. Only `intoUnknowns` follows an unknown's `a`.
std::vector<FormulaId> partsOf(llvm::ArrayRef<FormulaNode> nodes, llvm::ArrayRef<FormulaId> roots,
                               bool intoUnknowns);

/// No loop has more turns than this.
inline constexpr Wide kMostTurns = Wide{1} << 47;

}  // namespace vramscope
