#include "analyzer/symbolic/diagrams.h"

#include <llvm/Support/SaveAndRestore.h>

namespace vramscope {
namespace {

using Operation = Memos::Operation;

uint64_t hashOf(uint32_t variable, Edge low, Edge high) {
  const uint64_t key =
      ((uint64_t{low} << 32U | high) + variable * 0x632BE59BD9B4E019ULL) * 0x9E3779B97F4A7C15ULL;
  return (key ^ key >> 32U) * 0xBF58476D1CE4E5B9ULL;
}

uint32_t tagOf(uint64_t hash) { return hash >> 28U & 0xFFU; }

}  // namespace

Edge Diagrams::make(uint32_t variable, Edge low, Edge high) {
  if (low == high) return low;
  const uint32_t negated = low & 1U;  // The canonical node has a plain low edge.
  low ^= negated;
  high ^= negated;
  const uint64_t hash = hashOf(variable, low, high);
  for (uint64_t at = hash >> 36U;; ++at) {
    const Bucket bucket = buckets_[at & (buckets_.size() - 1)];
    if (bucket.index == 0) break;
    if (bucket.tag != tagOf(hash)) continue;
    const Node& node = nodes_[bucket.index];
    if (node.variable == variable && node.low == low && node.high == high)
      return static_cast<Edge>(bucket.index) << 1U | negated;
  }
  if (allowed_ != 0 && nodes_.size() >= allowed_) throw AllowanceExceeded();
  if (nodes_.size() >= mostNodes_ + (inReserve_ ? mostNodes_ / 4 : 0))
    throw BudgetExceeded("its conditions grew too large");
  const uint32_t index = nodes_.size();
  nodes_.push_back(
      {variable, hasMarked(low) || hasMarked(high) || marked_.contains(variable), low, high});
  place(index, hash);
  if (nodes_.size() > buckets_.size() / 2) {
    buckets_.assign(buckets_.size() * 4, {});
    for (uint32_t i = 1; i < nodes_.size(); ++i)
      place(i, hashOf(nodes_[i].variable, nodes_[i].low, nodes_[i].high));
    memos_.growFor(nodes_.size());
  }
  return index << 1U | negated;
}

void Diagrams::place(uint32_t index, uint64_t hash) {
  uint64_t at = hash >> 36U;
  while (buckets_[at & (buckets_.size() - 1)].index != 0) ++at;
  buckets_[at & (buckets_.size() - 1)] = {index, tagOf(hash)};
}

llvm::SmallVector<uint32_t> Diagrams::variablesOf(llvm::ArrayRef<Edge> roots, size_t limit,
                                                  Seen& seen) const {
  llvm::SmallVector<uint32_t> variables;
  if (seen.stamp == 0) seen.stamp = ++lastStamp_;
  stamps_.resize(nodes_.size());
  llvm::SmallVector<Edge, 32> pending(roots);
  while (!pending.empty() && variables.size() < limit) {
    const uint32_t index = pending.pop_back_val() >> 1U;
    if (index == 0 || std::exchange(stamps_[index], seen.stamp) == seen.stamp) continue;
    variables.push_back(nodes_[index].variable);
    pending.append({nodes_[index].low, nodes_[index].high});
  }
  return variables;
}

bool Diagrams::spend() {
  if (++work_ % mostWork_ == 0) throw BudgetExceeded("its conditions took too long to combine");
  return !isOverdue();
}

std::optional<Edge> Diagrams::within(uint64_t steps, llvm::function_ref<Edge()> operation) {
  const llvm::SaveAndRestore deadline(deadline_, work_ + steps);
  const Edge result = operation();
  return isOverdue() ? std::nullopt : std::optional(result);
}

Edge Diagrams::conjoin(Edge left, Edge right) {
  if (left > right) std::swap(left, right);
  if (left == kFalseEdge || left == (right ^ 1U)) return kFalseEdge;
  if (left == kTrueEdge || left == right) return right;
  if (const Edge* known = memos_.find(Operation::And, left, right)) return *known;
  if (!spend()) return kFalseEdge;
  const uint32_t at = std::max(top(left), top(right));
  const Edge low = conjoin(branch(left, at, false), branch(right, at, false));
  const Edge high = conjoin(branch(left, at, true), branch(right, at, true));
  if (isOverdue()) return kFalseEdge;
  return memos_.keep(Operation::And, left, right, make(at, low, high));
}

bool Diagrams::excludes(Edge left, Edge right) {
  if (left > right) std::swap(left, right);
  if (left == kFalseEdge || left == (right ^ 1U)) return true;
  if (left == kTrueEdge || left == right) return false;
  if (const Edge* known = memos_.find(Operation::Excludes, left, right)) return *known != 0;
  if (!spend()) return false;
  const uint32_t at = std::max(top(left), top(right));
  const bool result = excludes(branch(left, at, false), branch(right, at, false)) &&
                      excludes(branch(left, at, true), branch(right, at, true));
  return !isOverdue() && memos_.keep(Operation::Excludes, left, right, result ? 1 : 0) != 0;
}

Edge Diagrams::exists(Edge edge, llvm::function_ref<bool(uint32_t)> quantifies,
                      llvm::DenseMap<Edge, Edge>& done) {
  if (edge <= kTrueEdge) return edge;
  if (const auto known = done.find(edge); known != done.end()) return known->second;
  if (!spend()) return kTrueEdge;
  const uint32_t at = top(edge);
  const Edge low = exists(branch(edge, at, false), quantifies, done);
  const Edge high = exists(branch(edge, at, true), quantifies, done);
  if (isOverdue()) return kTrueEdge;
  const Edge result = quantifies(at) ? disjoin(low, high) : make(at, low, high);
  return done[edge] = result;
}

// Coudert and Madre's restrict operator.
Edge Diagrams::given(Edge edge, Edge care) {
  if (edge <= kTrueEdge || care <= kTrueEdge) return edge;
  if (edge == care) return kTrueEdge;
  if (edge == (care ^ 1U)) return kFalseEdge;
  if (const Edge* known = memos_.find(Operation::Given, edge, care)) return *known;
  if (!spend()) return edge;
  const uint32_t at = std::max(top(edge), top(care));
  const Edge careLow = branch(care, at, false);
  const Edge careHigh = branch(care, at, true);
  Edge result = kFalseEdge;
  if (careLow == kFalseEdge) {
    result = given(branch(edge, at, true), careHigh);
  } else if (careHigh == kFalseEdge) {
    result = given(branch(edge, at, false), careLow);
  } else if (top(edge) < at) {
    result = given(edge, disjoin(careLow, careHigh));
  } else {
    const Edge low = given(branch(edge, at, false), careLow);
    const Edge high = given(branch(edge, at, true), careHigh);
    if (!isOverdue()) result = make(at, low, high);
  }
  return isOverdue() ? edge : memos_.keep(Operation::Given, edge, care, result);
}

}  // namespace vramscope
