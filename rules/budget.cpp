#include "rules/budget.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>

#include "support/text.h"

namespace vramscope {
namespace {

/// The init and first-use bytes that are certain to be part of the peak, in a map without cards.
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
  const std::string least = formatBytes(demand.atLeast);
  const std::string amount = demand.atMost == demand.atLeast ? least
                             : demand.atMost
                                 ? "between " + least + " and " + formatBytes(*demand.atMost)
                                 : "at least " + least;
  std::string text = "the peak of " + amount;
  if (workers > 1)
    text = llvm::formatv("the peak of {0} for {1} workers ({2} shared, {3} each)", amount, workers,
                         formatBytes(demand.shared), formatBytes(demand.perWorker));
  if (workers > 1 && !demand.turnLock.empty())
    text = llvm::formatv("the peak of {0} for {1} workers that take turns on `{2}`", amount,
                         workers, demand.turnLock);
  return headroom > 0 ? text + " plus " + formatBytes(headroom) + " of headroom" : text;
}

std::string describeDoubt(const std::string& state, const Peak& peak, uint64_t budget) {
  std::string text = llvm::formatv("{0}, so it cannot be shown to fit the budget of {1}", state,
                                   formatBytes(budget));
  if (peak.missing.empty()) return peak.atMost ? text : text + "; see what Coverage lists";
  return text + "; give `" + llvm::join(peak.missing, "`, `") + "` with --set or --scenario";
}

}  // namespace

Demand cardDemand(const CardPeak& card, unsigned workers) {
  auto forAll = [&](uint64_t first, uint64_t each) {
    return llvm::SaturatingMultiplyAdd<uint64_t>(each, workers - 1, first);
  };
  const Peak& peak = card.device;
  Demand demand{forAll(peak.atLeast, card.perWorker.atLeast)};
  demand.perWorker = card.perWorker.atMost.value_or(card.perWorker.atLeast);
  if (peak.atMost) demand.atMost = forAll(*peak.atMost, demand.perWorker);
  const uint64_t highest = peak.atMost.value_or(peak.atLeast);
  demand.shared = highest - std::min(highest, demand.perWorker);
  demand.turnLock = card.turnLock;
  demand.perCall = card.ownMemory().atMost.value_or(card.ownMemory().atLeast);
  if (card.footprint.needs) demand.needs = forAll(*card.footprint.needs, demand.perWorker);
  return demand;
}

Demand deviceDemand(const Peaks& peaks, unsigned workers) {
  Demand fullest = cardDemand({{}, peaks.device, peaks.footprint}, 1);
  fullest.perWorker = fullest.perCall = 0;
  uint64_t most = 0;
  for (const CardPeak& card : peaks.cards) {
    const Demand demand = cardDemand(card, workers);
    if (const uint64_t own = demand.atMost.value_or(demand.atLeast); own >= most)
      std::tie(most, fullest.shared, fullest.perWorker, fullest.turnLock, fullest.perCall) =
          std::tie(own, demand.shared, demand.perWorker, demand.turnLock, demand.perCall);
    fullest.atLeast = std::max(fullest.atLeast, demand.atLeast);
    for (Amount Demand::* const bound : {&Demand::atMost, &Demand::needs})
      if (fullest.*bound)
        fullest.*bound = demand.*bound ? std::max(fullest.*bound, demand.*bound) : std::nullopt;
  }
  return fullest;
}

Demand deviceDemand(const Map& map, unsigned workers) {
  if (!map.peak.cards.empty()) return deviceDemand(map.peak, workers);
  const Peak& peak = map.peak.device;
  const uint64_t shared = std::min(peak.atLeast, sharedAtPeak(map));
  const Amount most = peak.atMost ? Amount(*peak.atMost - shared) : std::nullopt;
  return cardDemand({{}, peak, map.peak.footprint, {peak.atLeast - shared, most}}, workers);
}

Amount Room::demand(const Peaks& peaks) const {
  const Demand all = deviceDemand(peaks, workers);
  const Amount most = budget ? all.atMost : all.needs;
  return most ? Amount(llvm::SaturatingAdd(*most, headroom)) : std::nullopt;
}

bool Room::holds(const Peaks& peaks) const {
  const Amount most = demand(peaks);
  return !limit() || (most && most <= limit());
}

bool Room::mayHold(const Peaks& peaks) const {
  const Demand all = deviceDemand(peaks, workers);
  // What the driver adds to the requests is taken at its most, as in `demand`.
  const uint64_t beyond =
      !budget && all.needs && all.atMost ? *all.needs - std::min(*all.needs, *all.atMost) : 0;
  return !limit() || llvm::SaturatingAdd(all.atLeast, beyond, headroom) <= limit();
}

BudgetVerdict checkBudget(const Map& map, uint64_t budget, uint64_t headroom, unsigned workers) {
  const Demand demand = deviceDemand(map, workers);
  const uint64_t needed = llvm::SaturatingAdd(demand.atLeast, headroom);
  const std::string subject = describeDemand(demand, headroom, workers);
  BudgetVerdict verdict;
  if (demand.atMost) verdict.needed = llvm::SaturatingAdd(*demand.atMost, headroom);
  if (needed > budget) {
    verdict.message = llvm::formatv("{0} is {1} over the budget of {2}", subject,
                                    formatBytes(needed - budget), formatBytes(budget));
  } else if (!verdict.needed || *verdict.needed > budget) {
    verdict.message = describeDoubt(
        verdict.needed ? subject + " may be over" : "the peak is unknown", map.peak.device, budget);
    if (workers > 1 && map.peak.device.bytes && !map.regions.empty())
      verdict.message += "; if the workers share the mutex of `" + map.regions.front().lock +
                         "`, say so with --shared-lock";
  } else {
    verdict.passed = true;
    verdict.message = llvm::formatv("{0} fits the budget of {1}, with {2} to spare", subject,
                                    formatBytes(budget), formatBytes(budget - *verdict.needed));
    // What a budget leaves to spare is not free on a card.
    if (const uint64_t held = map.peak.footprint.bytes.value_or(0); held > *verdict.needed)
      verdict.message += "; the driver would show about " + formatBytes(held) +
                         (workers > 1 ? " for one worker" : "");
  }
  return verdict;
}

}  // namespace vramscope
