#include "analyzer/symbolic/logic.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

namespace vramscope {
namespace {

/// About 200 MiB and ten seconds.
constexpr size_t kMaxNodes = 3'000'000;
constexpr uint64_t kMaxWork = 150'000'000;
constexpr size_t kFirstMemos = 1U << 12U;
constexpr size_t kMostMemos = 1U << 21U;

}  // namespace

Logic::Logic() : nodes_{{0, 0, 0}}, memos_(kFirstMemos) {}

Cond Cond::withoutFault() const {
  uint32_t edge = edge_;
  while (edge > kTrue && logic_->level(edge) >= Logic::kFaultLevel)
    edge = logic_->branch(edge, logic_->level(edge), false);
  return {logic_, edge};
}

Cond Logic::fault(FaultId id) {
  uint32_t edge = Cond::kTrue;
  for (unsigned bit = 0; bit < kFaultBits; ++bit)
    edge = (id >> bit & 1U) != 0 ? make(kFaultLevel + bit, Cond::kFalse, edge)
                                 : make(kFaultLevel + bit, edge, Cond::kFalse);
  return {this, edge};
}

llvm::SmallVector<AtomId> Logic::atomsOf(Cond condition) const {
  llvm::SmallVector<AtomId> atoms;
  llvm::SmallDenseSet<uint32_t, 32> seen;
  llvm::SmallVector<uint32_t> pending = {condition.id() >> 1U};
  while (!pending.empty()) {
    const uint32_t index = pending.pop_back_val();
    if (index == 0 || !seen.insert(index).second) continue;
    const Node& node = nodes_[index];
    if (node.level < kFaultLevel) atoms.push_back(node.level - 1);
    pending.append({node.low >> 1U, node.high >> 1U});
  }
  llvm::sort(atoms);
  atoms.erase(llvm::unique(atoms), atoms.end());
  return atoms;
}

FaultId Logic::firstFault(Cond condition) const {
  FaultId id = 0;
  for (uint32_t edge = condition.id(); level(edge) >= kFaultLevel;) {
    const uint32_t at = level(edge);
    const bool high = branch(edge, at, false) == Cond::kFalse;
    if (high) id |= 1U << (at - kFaultLevel);
    edge = branch(edge, at, high);
  }
  return id;
}

uint32_t Logic::branch(uint32_t edge, uint32_t at, bool high) const {
  const Node& node = nodes_[edge >> 1U];
  return node.level != at ? edge : (high ? node.high : node.low) ^ (edge & 1U);
}

uint32_t Logic::make(uint32_t level, uint32_t low, uint32_t high) {
  if (low == high) return low;
  const uint32_t negated = low & 1U;  // The canonical node has a plain low edge.
  low ^= negated;
  high ^= negated;
  const auto [entry, isNew] =
      unique_.try_emplace({uint64_t{low} << 32U | high, level}, nodes_.size());
  if (isNew) {
    nodes_.push_back({level, low, high});
    if (nodes_.size() > kMaxNodes) throw BudgetExceeded("its conditions grew too large");
    if (nodes_.size() > memos_.size() / 2 && memos_.size() < kMostMemos)
      memos_.assign(memos_.size() * 4, {});
  }
  return entry->second << 1U | negated;
}

Logic::Memo& Logic::memo(Operation operation, uint32_t left, uint32_t right) {
  const uint64_t key = (uint64_t{left} << 32U | right) * 4 + static_cast<uint32_t>(operation);
  return memos_[(key * 0x9E3779B97F4A7C15ULL >> 40U) & (memos_.size() - 1)];
}

void Logic::spend() {
  if (++work_ % kMaxWork == 0) throw BudgetExceeded("its conditions took too long to combine");
}

uint32_t Logic::conjoin(uint32_t left, uint32_t right) {
  if (left > right) std::swap(left, right);
  if (left == Cond::kFalse || left == (right ^ 1U)) return Cond::kFalse;
  if (left == Cond::kTrue || left == right) return right;
  if (const Memo& known = memo(Operation::And, left, right);
      known.operation == Operation::And && known.left == left && known.right == right)
    return known.result;
  spend();
  const uint32_t at = std::max(level(left), level(right));
  const uint32_t low = conjoin(branch(left, at, false), branch(right, at, false));
  const uint32_t result = make(at, low, conjoin(branch(left, at, true), branch(right, at, true)));
  memo(Operation::And, left, right) = {Operation::And, left, right, result};
  return result;
}

bool Logic::excludes(uint32_t left, uint32_t right) {
  if (left > right) std::swap(left, right);
  if (left == Cond::kFalse || left == (right ^ 1U)) return true;
  if (left == Cond::kTrue || left == right) return false;
  if (const Memo& known = memo(Operation::Excludes, left, right);
      known.operation == Operation::Excludes && known.left == left && known.right == right)
    return known.result != 0;
  spend();
  const uint32_t at = std::max(level(left), level(right));
  const bool result = excludes(branch(left, at, false), branch(right, at, false)) &&
                      excludes(branch(left, at, true), branch(right, at, true));
  memo(Operation::Excludes, left, right) = {Operation::Excludes, left, right, result ? 1U : 0U};
  return result;
}

// Coudert and Madre's restrict operator.
uint32_t Logic::given(uint32_t edge, uint32_t care) {
  if (edge <= Cond::kTrue || care <= Cond::kTrue) return edge;
  if (edge == care) return Cond::kTrue;
  if (edge == (care ^ 1U)) return Cond::kFalse;
  if (const Memo& known = memo(Operation::Given, edge, care);
      known.operation == Operation::Given && known.left == edge && known.right == care)
    return known.result;
  spend();
  const uint32_t at = std::max(level(edge), level(care));
  const uint32_t careLow = branch(care, at, false);
  const uint32_t careHigh = branch(care, at, true);
  uint32_t result = 0;
  if (careLow == Cond::kFalse) {
    result = given(branch(edge, at, true), careHigh);
  } else if (careHigh == Cond::kFalse) {
    result = given(branch(edge, at, false), careLow);
  } else if (level(edge) < at) {
    result = given(edge, conjoin(careLow ^ 1U, careHigh ^ 1U) ^ 1U);
  } else {
    const uint32_t low = given(branch(edge, at, false), careLow);
    result = make(at, low, given(branch(edge, at, true), careHigh));
  }
  memo(Operation::Given, edge, care) = {Operation::Given, edge, care, result};
  return result;
}

}  // namespace vramscope
