#include "analyzer/interpreter/interpreter.h"

namespace vramscope {
namespace {

/// Each failure divides the allowance of the same code by 2 to this power, and so does a low
/// budget.
constexpr unsigned kRetryShift = 4;
/// After so many, it is not tried again.
constexpr unsigned kMaxFailures = 3;
/// So often, a run tries code again without a part of it.
constexpr size_t kMostCostly = 4;

}  // namespace

bool Attempts::attempt(ir::NodeId body, llvm::function_ref<void()> code) {
  if (budget_.isOnAllowance()) return attemptWithin(body, code);
  const unsigned failures = failures_.lookup(body) + (budget_.isLow() ? 1 : 0);
  if (failures >= kMaxFailures || nodes_.lookup(body) > budget_.limits().hostNodes) return false;
  const size_t nodes = state_.run.terms.logic().size();
  entered_ = state_.flow.path().withoutFault();
  sidePath_ = 0;
  Transaction whole(state_);
  const unsigned shift = kRetryShift * failures;
  budget_.allow(budget_.limits().hostNodes >> shift, budget_.hostSteps() >> shift);
  try {
    code();
    if (budget_.isOnAllowance()) nodes_[body] += state_.run.terms.logic().size() - nodes;
    budget_.liftAllowance();
    return true;
  } catch (const AllowanceExceeded&) {
    budget_.liftAllowance();
  }
  whole.rollback();
  if (state_.policy.countsTurns && sidePath_ != 0 && costly_.size() < kMostCostly &&
      costly_.insert(sidePath_).second)
    return attempt(body, code);
  ++failures_[body];
  return false;
}

bool Attempts::attemptWithin(ir::NodeId body, llvm::function_ref<void()> code) {
  const bool isAside = sidePath_ == 0 && state_.flow.path().withoutFault() != entered_;
  if (isAside && costly_.contains(body)) return false;
  if (isAside) sidePath_ = body;
  code();
  if (isAside) sidePath_ = 0;
  return true;
}

}  // namespace vramscope
