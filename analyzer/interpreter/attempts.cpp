#include "analyzer/interpreter/interpreter.h"

namespace vramscope {
namespace {

/// The nodes that one call or loop without CUDA may add to the conditions: about 30 ms.
constexpr size_t kMaxHostNodes = 100'000;
/// One that was given up before gets much less, and so does any in a hurried run.
constexpr size_t kRetryDivisor = 20;

}  // namespace

bool Attempts::attempt(const ir::Node& node, llvm::function_ref<void()> code) {
  if (budget_.isOnAllowance()) {
    code();
    return true;
  }
  Transaction whole(state_);
  const size_t share =
      budget_.isHurried() || abandoned_.contains(program_.idOf(node)) ? kRetryDivisor : 1;
  const Policy& policy = budget_.isEconomizing() ? kSurvey : policy_;
  budget_.allow(kMaxHostNodes / share, policy.hostSteps / share);
  try {
    code();
    budget_.liftAllowance();
    return true;
  } catch (const AllowanceExceeded&) {
    budget_.liftAllowance();
  }
  abandoned_.insert(program_.idOf(node));
  whole.rollback();
  return false;
}

}  // namespace vramscope
