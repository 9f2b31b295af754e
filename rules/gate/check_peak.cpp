// The peak of device memory, against the base's and against a budget.

#include <llvm/ADT/StringExtras.h>

#include "rules/budget.h"
#include "rules/gate/comparison.h"
#include "support/text.h"

namespace vramscope::gate {
namespace {

void checkGrowth(const Comparison& comparison, Verdict& verdict) {
  const Peak& before = verdict.peakBefore;
  const Peak& after = verdict.peakAfter;
  if (comparison.prover.sameValues() && after.atMost && *after.atMost <= before.atLeast) return;
  if (comparison.prover.sameValues() && before.atMost && after.atLeast > *before.atMost) {
    const std::string about =
        before.atMost == before.atLeast && after.atMost == after.atLeast ? "" : "at least ";
    verdict.changes.push_back({.kind = ChangeKind::PeakChanged,
                               .fails = true,
                               .message = "The peak of device memory grew by " + about +
                                          formatBytes(after.atLeast - *before.atMost) + ", to " +
                                          about + formatBytes(after.atLeast) + "."});
    return;
  }
  std::string message =
      "The peak must not grow, but it is not known on both sides; give both one scenario";
  if (!after.missing.empty()) message += " that sets " + ticked(llvm::join(after.missing, "`, `"));
  verdict.doubts.push_back({.message = message + "."});
}

}  // namespace

void checkPeak(const Comparison& comparison, Verdict& verdict) {
  if (comparison.limits(Limit::PeakGrowth)) checkGrowth(comparison, verdict);
  const Policy& policy = comparison.policy;
  if (!policy.budget) return;
  BudgetVerdict budget =
      checkBudget(comparison.head, *policy.budget, policy.headroom, policy.workers);
  if (budget.passed)
    verdict.notes.push_back(std::move(budget.message));
  else
    verdict.changes.push_back(
        {.kind = ChangeKind::OverBudget, .fails = true, .message = std::move(budget.message)});
}

}  // namespace vramscope::gate
