#include "analyzer/interpreter/interpreter.h"

namespace vramscope {
namespace {

/// Each failure divides the allowance of the same code by 2 to this power, and so does a low
/// budget.
constexpr unsigned kRetryShift = 4;
/// After so many, it is not tried again.
constexpr unsigned kMaxFailures = 3;

}  // namespace

bool Attempts::attempt(ir::NodeId body, llvm::function_ref<void()> code) {
  if (budget_.isOnAllowance()) {
    code();
    return true;
  }
  const unsigned failures = failures_.lookup(body) + (budget_.isLow() ? 1 : 0);
  if (failures >= kMaxFailures || nodes_.lookup(body) > budget_.limits().hostNodes) return false;
  const size_t nodes = state_.run.terms.logic().size();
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
  ++failures_[body];
  whole.rollback();
  return false;
}

}  // namespace vramscope
