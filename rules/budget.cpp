#include "rules/budget.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>

#include "support/text.h"

namespace vramscope {
namespace {

/// The init and first-use bytes that are certain to be part of the peak.
uint64_t sharedAtPeak(const Map& map) {
  llvm::StringSet<> live;
  for (const std::string& id : map.peak.device.live) live.insert(id);
  uint64_t shared = 0;
  for (const Event& event : map.events) {
    if (event.phase == Phase::PerCall || !live.contains(event.id)) continue;
    const uint64_t one = event.size.bytes.value_or(event.size.minBytes.value_or(0));
    const bool allStay = !event.keptBy.empty() || event.freedBy.empty();
    shared = llvm::SaturatingAdd(shared, allStay ? event.totalBytes.value_or(one) : one);
  }
  return shared;
}

std::string describeDemand(const Demand& demand, uint64_t headroom, unsigned workers) {
  const std::string amount = (demand.bytes ? "" : "at least ") + formatBytes(demand.atLeast);
  std::string text = "the peak of " + amount;
  if (workers > 1)
    text = llvm::formatv("the peak of {0} for {1} workers ({2} shared, {3} each)", amount, workers,
                         formatBytes(demand.shared), formatBytes(demand.perWorker));
  return headroom > 0 ? text + " plus " + formatBytes(headroom) + " of headroom" : text;
}

std::string describeUnknown(const Peak& peak, uint64_t budget) {
  std::string text = llvm::formatv(
      "the peak is unknown, so it cannot be shown to fit the budget of {0}", formatBytes(budget));
  if (peak.missing.empty()) return text;
  return text + "; give `" + llvm::join(peak.missing, "`, `") + "` with --set or --scenario";
}

}  // namespace

Demand deviceDemand(const Map& map, unsigned workers) {
  const Peak& peak = map.peak.device;
  const uint64_t one = peak.bytes.value_or(peak.atLeast);
  Demand demand;
  demand.shared = std::min(one, sharedAtPeak(map));
  demand.perWorker = one - demand.shared;
  demand.atLeast = llvm::SaturatingMultiplyAdd<uint64_t>(demand.perWorker, workers, demand.shared);
  if (peak.bytes) demand.bytes = demand.atLeast;
  return demand;
}

BudgetVerdict checkBudget(const Map& map, uint64_t budget, uint64_t headroom, unsigned workers) {
  const Demand demand = deviceDemand(map, workers);
  const uint64_t needed = llvm::SaturatingAdd(demand.atLeast, headroom);
  const std::string subject = describeDemand(demand, headroom, workers);
  BudgetVerdict verdict;
  if (demand.bytes) verdict.needed = needed;
  if (needed > budget) {
    verdict.message = llvm::formatv("{0} is {1} over the budget of {2}", subject,
                                    formatBytes(needed - budget), formatBytes(budget));
  } else if (!demand.bytes) {
    verdict.message = describeUnknown(map.peak.device, budget);
  } else {
    verdict.passed = true;
    verdict.message = llvm::formatv("{0} fits the budget of {1}, with {2} to spare", subject,
                                    formatBytes(budget), formatBytes(budget - needed));
  }
  return verdict;
}

}  // namespace vramscope
