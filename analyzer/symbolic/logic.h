#pragma once

// Conditions. Equal conditions are equal values, so "allocated if x" and "freed if x" cancel
// exactly, however far apart they stand.
//
// Besides atoms, a condition can speak of the *fault*: the number of the one CUDA call that fails
// in a run, or none. Such a condition sorts the faults into a few groups, and has one diagram over
// the atoms for each. So a thousand error paths cost little more than one.
//
// No operation takes more than a bounded number of steps. Where a conjunction would, its operands
// are *abbreviated*: each becomes a new atom that stands for it. Every condition then still means
// what it did, but `excludes` and `implies` may fail to see that they hold.

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/Allocator.h>

#include <functional>
#include "analyzer/symbolic/diagrams.h"

namespace vramscope {

class Logic;

class Cond {
 public:
  Cond() = default;
  static Cond of(bool truth) { return {nullptr, truth ? kTrueEdge : kFalseEdge}; }

  bool isFalse() const { return edge_ == kFalseEdge; }
  bool isTrue() const { return edge_ == kTrueEdge; }
  bool isConstant() const { return edge_ <= kTrueEdge; }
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
  /// Without the faults whose call it never reaches: such a run is the faultless one over again.
  Cond pruned() const;
  /// True for each fault whose every real run it covers. That merges the groups of error paths.
  Cond widened() const;
  /// Whether, faults aside, it speaks of data: of values that no input decides.
  bool isOnData() const;

 private:
  friend class Logic;
  /// Set in the edge of a condition that depends on the fault; the rest numbers its groups.
  static constexpr Edge kGrouped = 1U << 30U;
  Cond(Logic* logic, Edge edge) : logic_(logic), edge_(edge) {}

  Logic* logic_ = nullptr;
  Edge edge_ = kFalseEdge;
};

using AtomId = uint32_t;
using FaultId = uint32_t;  ///< 0 is no fault.

class Logic {
 public:
  static constexpr size_t kLargeCondition = 400;
  static constexpr unsigned kFaultBits = 12;
  static constexpr FaultId kMaxFault = (1U << kFaultBits) - 1;

  Logic() = default;
  Logic(const Logic&) = delete;
  Logic& operator=(const Logic&) = delete;

  /// Later atoms come earlier in the order, so narrowing a path by a new test takes one node.
  Cond atom(AtomId id) { return {this, atoms_.make(id + 1, kFalseEdge, kTrueEdge)}; }
  /// Call before the atom's first use.
  void markAsData(AtomId id) { atoms_.mark(id + 1); }
  /// The next fault, of a call that is made where `reached` holds.
  Cond addFault(Cond reached);
  Cond fault(FaultId id);

  struct Split {
    AtomId atom;
    Cond otherwise;
    Cond then;
  };
  /// The first test of a condition that is not constant and has no fault, and what it leaves.
  Split split(Cond condition) {
    const uint32_t top = atoms_.top(condition.edge_);
    return {top - 1,
            {this, atoms_.branch(condition.edge_, top, false)},
            {this, atoms_.branch(condition.edge_, top, true)}};
  }
  /// The atoms that a condition depends on, oldest first.
  llvm::SmallVector<AtomId> atomsOf(Cond condition) const {
    Diagrams::Seen seen;
    return atomsOf(condition, seen);
  }
  /// The same, without the parts that it shares with the conditions that were `seen`.
  llvm::SmallVector<AtomId> atomsOf(Cond condition, Diagrams::Seen& seen) const;
  /// Where some values of the atoms that `quantifies` accepts make a condition true in a run
  /// without a fault. Nothing, if that takes too many steps.
  std::optional<Cond> exists(Cond condition, llvm::function_ref<bool(AtomId)> quantifies);
  /// Where all their values do. False, if that takes too many steps.
  Cond forAll(Cond condition, llvm::function_ref<bool(AtomId)> quantifies) {
    return ~exists(~condition, quantifies).value_or(Cond::of(true));
  }
  /// The nodes of a condition, faults aside, counted up to `limit`.
  size_t sizeOf(Cond condition, size_t limit) const;
  /// The condition, or true if it is too large to be worth keeping.
  Cond atLeast(Cond condition) const {
    return sizeOf(condition, kLargeCondition) < kLargeCondition ? condition : Cond::of(true);
  }
  size_t size() const { return atoms_.size() + grouped_.size(); }
  void allow(size_t nodes) { atoms_.allow(nodes); }
  void useReserve() { atoms_.useReserve(); }
  /// Sets what makes the atom for a condition that is abbreviated. Without it, none is.
  void abbreviateBy(std::function<Cond(Cond)> makeAtom) { makeAtom_ = std::move(makeAtom); }
  /// Whether the answers of `excludes` have been less than exact.
  bool hasGivenUp() const { return hasGivenUp_; }
  /// From `exactNodes` on, operations get far fewer steps. So they do once they have taken far more
  /// than their credit.
  void limit(const Limits& limits) {
    atoms_.limit(limits);
    easyNodes_ = limits.exactNodes;
    mostEasyNodes_ = 2 * limits.exactNodes;
    lastNodes_ = limits.runNodes;
  }
  void credit(uint64_t steps) { debt_ -= static_cast<int64_t>(steps); }
  /// So many nodes have served their purpose, and say nothing about the size of later conditions.
  void discount(size_t nodes) {
    if (!isWidening()) easyNodes_ = std::min(easyNodes_ + nodes, mostEasyNodes_);
  }
  bool isWidening() const { return size() > easyNodes_; }
  /// The nodes that have been made since then.
  size_t excess() const { return isWidening() ? size() - easyNodes_ : 0; }

  /// The lowest fault with which a condition can hold.
  FaultId firstFault(Cond condition);

 private:
  friend class Cond;
  /// With any of these faults, the condition is `holds`.
  struct Group {
    Edge faults;
    Edge holds;
  };
  using Groups = llvm::SmallVector<Group, 6>;

  /// The first group has the faultless run. Together they have every fault.
  Groups groupsOf(Edge edge) const;
  Edge usual(Edge edge) const {
    return static_cast<Edge>(grouped_[(edge & ~Cond::kGrouped) >> 1U][0]) ^ (edge & 1U);
  }
  /// `groups` must begin with that of the faultless run.
  Edge gather(const Groups& groups);
  Edge setOf(FaultId id);
  FaultId lowest(Edge faults) const;
  Edge conjoin(Edge left, Edge right);
  bool excludes(Edge left, Edge right);
  Edge given(Edge edge, Edge care);
  Edge prune(Edge edge);

  // The operations on the diagrams over atoms, with their steps bounded.
  std::optional<Edge> bounded(llvm::function_ref<Edge()> operation);
  Edge conjoinAtoms(Edge left, Edge right);
  bool excludeAtoms(Edge left, Edge right);
  Edge givenAtoms(Edge edge, Edge care);
  Edge abbreviated(Edge edge);

  std::function<Cond(Cond)> makeAtom_;
  llvm::DenseMap<Edge, Edge> abbreviations_;
  size_t easyNodes_ = Limits().exactNodes;
  size_t mostEasyNodes_ = 2 * Limits().exactNodes;
  size_t lastNodes_ = Limits().runNodes;
  int64_t debt_ = 0;
  bool hasGivenUp_ = false;
  Diagrams atoms_;
  Diagrams sets_;  ///< Sets of faults, over the bits of their numbers.
  std::vector<Edge> reached_{kTrueEdge};
  llvm::BumpPtrAllocator arena_;
  std::vector<llvm::ArrayRef<uint64_t>> grouped_;
  llvm::DenseMap<llvm::ArrayRef<uint64_t>, uint32_t> groupedIds_;
  Memos memos_;
};

inline Cond Cond::operator&(Cond other) const {
  if (isTrue() || other.isFalse() || *this == other) return other;
  if (other.isTrue() || isFalse()) return *this;
  return {logic_, logic_->conjoin(edge_, other.edge_)};
}

inline bool Cond::excludes(Cond other) const {
  if (isFalse() || other.isFalse() || *this == ~other) return true;
  return !isTrue() && !other.isTrue() && *this != other && logic_->excludes(edge_, other.edge_);
}

inline Cond Cond::given(Cond care) const {
  return isConstant() || care.isConstant() ? *this : Cond(logic_, logic_->given(edge_, care.edge_));
}

inline Cond Cond::withoutFault() const {
  return edge_ < kGrouped ? *this : Cond(logic_, logic_->usual(edge_));
}

inline Cond Cond::pruned() const {
  return edge_ < kGrouped ? *this : Cond(logic_, logic_->prune(edge_));
}

inline Cond Cond::widened() const { return ~(~*this).pruned(); }

inline bool Cond::isOnData() const {
  return !isConstant() && logic_->atoms_.hasMarked(withoutFault().edge_);
}

}  // namespace vramscope
