#pragma once

// Boolean functions as reduced ordered binary decision diagrams, with complemented edges.

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/SmallVector.h>

#include <llvm/ADT/STLFunctionalExtras.h>
#include <cstdint>
#include <optional>
#include <vector>
#include "analyzer/limits.h"

namespace vramscope {

/// Thrown when more nodes are made than Diagrams::allow allowed.
class AllowanceExceeded : public BudgetExceeded {
 public:
  AllowanceExceeded() : BudgetExceeded("its conditions grew too large") {}
};

/// Twice a node's index, plus one when negated.
using Edge = uint32_t;
inline constexpr Edge kFalseEdge = 0;
inline constexpr Edge kTrueEdge = 1;

/// Remembers recent results of operations on pairs of edges.
class Memos {
 public:
  enum class Operation : uint32_t { None, And, Excludes, Given, Prune };
  struct Memo {
    Operation operation = Operation::None;
    Edge left = 0;
    Edge right = 0;
    Edge result = 0;
  };

  const Edge* find(Operation operation, Edge left, Edge right) {
    const Memo& known = slot(operation, left, right);
    return known.operation == operation && known.left == left && known.right == right
               ? &known.result
               : nullptr;
  }
  Edge keep(Operation operation, Edge left, Edge right, Edge result) {
    slot(operation, left, right) = {operation, left, right, result};
    return result;
  }
  void growFor(size_t nodes) {
    if (nodes > memos_.size() && memos_.size() < kMost) memos_.assign(memos_.size() * 4, {});
  }

 private:
  static constexpr size_t kFewest = 1U << 10U;
  static constexpr size_t kMost = 1U << 18U;

  Memo& slot(Operation operation, Edge left, Edge right) {
    const uint64_t key = (uint64_t{left} << 32U | right) * 5 + static_cast<uint32_t>(operation);
    return memos_[(key * 0x9E3779B97F4A7C15ULL >> 40U) & (memos_.size() - 1)];
  }

  std::vector<Memo> memos_{kFewest};
};

class Diagrams {
 public:
  void limit(const Limits& limits) {
    mostNodes_ = limits.nodes;
    mostWork_ = limits.nodeWork;
  }

  /// Variables count from 1. Higher ones stand nearer the root.
  Edge make(uint32_t variable, Edge low, Edge high);
  Edge conjoin(Edge left, Edge right);
  Edge disjoin(Edge left, Edge right) { return conjoin(left ^ 1U, right ^ 1U) ^ 1U; }
  bool excludes(Edge left, Edge right);
  /// A small function that equals `edge` wherever `care` holds.
  Edge given(Edge edge, Edge care);

  /// Where some values of the variables that `quantifies` accepts make `edge` true.
  Edge exists(Edge edge, llvm::function_ref<bool(uint32_t)> quantifies,
              llvm::DenseMap<Edge, Edge>& done);

  /// What `operation` gives, or nothing if it takes more than so many steps.
  std::optional<Edge> within(uint64_t steps, llvm::function_ref<Edge()> operation);

  uint32_t top(Edge edge) const { return nodes_[edge >> 1U].variable; }
  Edge branch(Edge edge, uint32_t variable, bool high) const {
    const Node& node = nodes_[edge >> 1U];
    return node.variable != variable ? edge : (high ? node.high : node.low) ^ (edge & 1U);
  }
  /// Stands for the nodes that some walks have come to. A walk for another may make it forget some.
  struct Seen {
    uint32_t stamp = 0;
  };
  /// The variable of each node below `roots`, for up to `limit` nodes that have not been `seen`.
  llvm::SmallVector<uint32_t> variablesOf(llvm::ArrayRef<Edge> roots, size_t limit,
                                          Seen& seen) const;
  llvm::SmallVector<uint32_t> variablesOf(llvm::ArrayRef<Edge> roots, size_t limit) const {
    Seen seen;
    return variablesOf(roots, limit, seen);
  }

  /// Call before the variable's first use.
  void mark(uint32_t variable) { marked_.insert(variable); }
  bool hasMarked(Edge edge) const { return nodes_[edge >> 1U].marked; }
  size_t size() const { return nodes_.size(); }
  /// The steps of all operations so far.
  uint64_t work() const { return work_; }
  bool isOnAllowance() const { return allowed_ != 0; }
  /// Limits how many more nodes may be made; 0 lifts the limit.
  void allow(size_t nodes) { allowed_ = nodes == 0 ? 0 : nodes_.size() + nodes; }

  /// Lifts the limit on all nodes by some more, so that what was found before it can be reported.
  void useReserve() { inReserve_ = true; }

 private:
  struct Node {
    uint32_t variable : 31 = 0;
    uint32_t marked : 1 = 0;
    Edge low = 0;
    Edge high = 0;
  };

  /// Some bits of the hash spare most looks at a node, which is seldom in the processor's cache.
  struct Bucket {
    uint32_t index : 24 = 0;
    uint32_t tag : 8 = 0;
  };
  static_assert(2 * Limits().nodes < 1U << 24U);

  void place(uint32_t index, uint64_t hash);
  /// False once the deadline has passed. An operation then unwinds, and keeps no result.
  bool spend();
  bool isOverdue() const { return work_ >= deadline_; }

  std::vector<Node> nodes_{Node{}};
  std::vector<Bucket> buckets_ = std::vector<Bucket>(256);  ///< Open addressing into nodes_.
  llvm::DenseSet<uint32_t> marked_;
  mutable std::vector<uint32_t> stamps_;  ///< By node: that of the last walk to come to it.
  mutable uint32_t lastStamp_ = 0;
  Memos memos_;
  uint64_t work_ = 0;
  uint64_t deadline_ = UINT64_MAX;  ///< The step at which `within` gives up.
  size_t allowed_ = 0;
  bool inReserve_ = false;
  size_t mostNodes_ = Limits().nodes;
  uint64_t mostWork_ = Limits().nodeWork;
};

}  // namespace vramscope
