#pragma once

// Conditions as reduced ordered binary decision diagrams. Equal conditions are equal values, so
// "allocated if x" and "freed if x" cancel exactly, however far apart they stand.
//
// Besides atoms, a condition can speak of the *fault*: the number of the one CUDA call that fails
// in a run, or none. Its bits come first in the order, which keeps thousands of error paths small.

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>

#include <cstdint>
#include <stdexcept>
#include <vector>

namespace vramscope {

class Logic;

/// Thrown when a limit of the analysis is reached; the message says which.
class BudgetExceeded : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Cond {
 public:
  Cond() = default;
  static Cond of(bool truth) { return {nullptr, truth ? kTrue : kFalse}; }

  bool isFalse() const { return edge_ == kFalse; }
  bool isTrue() const { return edge_ == kTrue; }
  bool isConstant() const { return edge_ <= kTrue; }
  uint32_t id() const { return edge_; }

  bool operator==(Cond other) const { return edge_ == other.edge_; }
  Cond operator~() const { return {logic_, edge_ ^ 1U}; }
  Cond operator&(Cond other) const;
  Cond operator|(Cond other) const { return ~(~*this & ~other); }
  Cond& operator&=(Cond other) { return *this = *this & other; }
  Cond& operator|=(Cond other) { return *this = *this | other; }

  bool excludes(Cond other) const;
  bool implies(Cond other) const { return excludes(~other); }
  /// A small condition that equals this one wherever `care` holds.
  Cond given(Cond care) const;
  /// This condition in a run where no call fails.
  Cond withoutFault() const;

 private:
  friend class Logic;
  static constexpr uint32_t kFalse = 0;
  static constexpr uint32_t kTrue = 1;
  Cond(Logic* logic, uint32_t edge) : logic_(logic), edge_(edge) {}

  Logic* logic_ = nullptr;
  uint32_t edge_ = kFalse;  ///< Twice the node's index, plus one when negated.
};

using AtomId = uint32_t;
using FaultId = uint32_t;  ///< 0 is no fault.

class Logic {
 public:
  static constexpr unsigned kFaultBits = 12;
  static constexpr FaultId kMaxFault = (1U << kFaultBits) - 1;

  Logic();
  Logic(const Logic&) = delete;
  Logic& operator=(const Logic&) = delete;

  /// Later atoms come earlier in the order, so narrowing a path by a new test takes one node.
  Cond atom(AtomId id) { return {this, make(id + 1, Cond::kFalse, Cond::kTrue)}; }
  Cond fault(FaultId id);

  /// The atoms that a condition depends on, oldest first.
  llvm::SmallVector<AtomId> atomsOf(Cond condition) const;
  /// The lowest fault with which a condition can hold.
  FaultId firstFault(Cond condition) const;

 private:
  friend class Cond;
  struct Node {
    uint32_t level;
    uint32_t low;
    uint32_t high;
  };
  enum class Operation : uint32_t { None, And, Excludes, Given };
  struct Memo {
    Operation operation = Operation::None;
    uint32_t left = 0;
    uint32_t right = 0;
    uint32_t result = 0;
  };
  static constexpr uint32_t kFaultLevel = 1U << 30U;

  uint32_t level(uint32_t edge) const { return nodes_[edge >> 1U].level; }
  uint32_t branch(uint32_t edge, uint32_t at, bool high) const;
  uint32_t make(uint32_t level, uint32_t low, uint32_t high);
  Memo& memo(Operation operation, uint32_t left, uint32_t right);
  uint32_t conjoin(uint32_t left, uint32_t right);
  bool excludes(uint32_t left, uint32_t right);
  uint32_t given(uint32_t edge, uint32_t care);
  void spend();

  std::vector<Node> nodes_;
  llvm::DenseMap<std::pair<uint64_t, uint32_t>, uint32_t> unique_;
  std::vector<Memo> memos_;
  uint64_t work_ = 0;
};

inline Cond Cond::operator&(Cond other) const {
  if (isTrue() || other.isFalse() || *this == other) return other;
  if (other.isTrue() || isFalse()) return *this;
  return {logic_, logic_->conjoin(edge_, other.edge_)};
}

inline bool Cond::excludes(Cond other) const {
  if (isFalse() || other.isFalse() || *this == ~other) return true;
  return !isTrue() && !other.isTrue() && logic_->excludes(edge_, other.edge_);
}

inline Cond Cond::given(Cond care) const {
  return isConstant() || care.isConstant() ? *this : Cond(logic_, logic_->given(edge_, care.edge_));
}

}  // namespace vramscope
