#include "rules/plan/lowering.h"

#include <llvm/ADT/STLExtras.h>

namespace vramscope::plan {
namespace {

constexpr size_t kMostSteps = 200;
/// Unless a limit needs them, parked buffers must lower the peak by this part of it,
constexpr uint64_t kLeastPartOfPeak = 20;
/// and by this part of their own size.
constexpr uint64_t kLeastPartOfParked = 4;

bool isPark(const Cut& cut) { return cut.kind == Saving::Park; }

class Planner {
 public:
  Planner(const Map& map, const Schedule& schedule, const Room& room,
          llvm::ArrayRef<Cut> laterFills)
      : map_(map), schedule_(schedule), room_(room), laterFills_(laterFills) {}

  Lowering run() const {
    Lowering plan;
    const std::vector<Cut> free = extended({}, 0, /*parks=*/false);
    const Schedule::Summit lowest = schedule_.peakWith(free);
    plan.lowest = {.bytes = lowest.bytes, .atLeast = lowest.bytes, .atMost = lowest.bytes};
    plan.floor = std::min(schedule_.floor(), lowest.bytes);
    describe(free, lowest.time, plan);

    // A card that the job fits as it is only gives its properties.
    const bool isLimited = room_.budget || (room_.card && !room_.holds(map_.peak));
    const Amount allowed = isLimited ? largestThatFits() : std::nullopt;
    plan.steps = extended(free, allowed.value_or(0), /*parks=*/true);
    uint64_t goal = schedule_.peakWith(plan.steps).bytes;
    plan.fits = !isLimited || (allowed && goal <= allowed);
    if (isLimited && plan.fits) {
      goal = *allowed;
    } else {
      while (plan.steps.size() > free.size() && !isWorthwhile(plan.steps, lowest.bytes))
        plan.steps.pop_back();
      goal = schedule_.peakWith(plan.steps).bytes;
    }
    // The dearest are last, where pruning begins.
    std::ranges::stable_partition(plan.steps,
                                  [](const Cut& cut) { return cut.kind == Saving::Drop; });
    std::ranges::stable_partition(plan.steps, std::not_fn(isPark));
    plan.steps = schedule_.pruned(std::move(plan.steps), goal);
    for (const auto [index, step] : llvm::enumerate(plan.steps))
      step.peak = schedule_.peakWith(llvm::ArrayRef(plan.steps).take_front(index + 1)).bytes;
    findSharing(plan.steps);
    return plan;
  }

 private:
  /// The highest peak with which the job fits, if any does.
  Amount largestThatFits() const {
    const uint64_t now = map_.peak.device.atLeast;
    const Amount demand = room_.demand(map_.peak);
    if (!demand) return std::nullopt;
    const uint64_t excess = *demand - std::min(*demand, *room_.limit());
    return excess <= now && room_.holds(peaksAt(map_, now - excess)) ? Amount(now - excess)
                                                                     : std::nullopt;
  }

  /// Adds steps until the peak is at most `goal`, or nothing that is live at it can give way.
  std::vector<Cut> extended(std::vector<Cut> cuts, uint64_t goal, bool parks) const {
    while (cuts.size() < kMostSteps) {
      const Schedule::Summit summit = schedule_.peakWith(cuts);
      if (summit.bytes <= goal) break;
      // A copy is the last resort, and then the smallest that is enough.
      const auto rank = [&](const Cut& cut) {
        const bool isEnough = isPark(cut) && cut.bytes >= summit.bytes - goal;
        return std::tuple(!isPark(cut), isEnough, isEnough ? ~cut.bytes : cut.bytes);
      };
      std::optional<Cut> best;
      for (size_t buffer = 0; buffer < schedule_.buffers().size(); ++buffer)
        for (const Stay* block : schedule_.liveAt(buffer, summit.time, cuts))
          for (Cut& cut : schedule_.cutsAt(buffer, *block, summit.time))
            if (isOffered(cut, parks) && (!best || rank(cut) > rank(*best))) best = std::move(cut);
      if (!best) break;
      cuts.push_back(std::move(*best));
    }
    return cuts;
  }

  bool isOffered(const Cut& cut, bool parks) const {
    if (cut.kind == Saving::FillLater)
      return std::ranges::count(laterFills_, cut.buffer, &Cut::buffer) != 0;
    return parks || !isPark(cut);
  }

  bool isWorthwhile(const std::vector<Cut>& cuts, uint64_t lowest) const {
    const uint64_t peak = schedule_.peakWith(cuts).bytes;
    if (lowest - peak < std::max(lowest / kLeastPartOfPeak, uint64_t{1})) return false;
    uint64_t parked = 0;
    for (const Cut& cut : schedule_.pruned(cuts, peak)) parked += isPark(cut) ? cut.bytes : 0;
    return lowest - peak >= parked / kLeastPartOfParked;
  }

  /// A buffer that is allocated later can take the block of one of its size that is done by then.
  void findSharing(std::vector<Cut>& steps) const {
    const auto soleBlock = [&](const Cut& cut) {
      const std::vector<const Stay*>& blocks = schedule_.buffers()[cut.buffer].blocks;
      return blocks.size() == 1 && !blocks.front()->isConcurrent ? blocks.front() : nullptr;
    };
    const uint64_t peak = schedule_.peakWith(steps).bytes;
    std::vector<bool> isTaken(steps.size());
    std::vector<Stay> waits;  // The blocks between their two owners.
    for (Cut& taker : steps) {
      const Stay* second = soleBlock(taker);
      if ((taker.kind != Saving::AllocateLater && taker.kind != Saving::FillLater) ||
          second == nullptr)
        continue;
      const unsigned begin = second->uses[taker.fills.size()].begin;
      for (const auto [index, giver] : llvm::enumerate(steps)) {
        const Stay* first = soleBlock(giver);
        if (giver.kind != Saving::FreeEarlier || first == nullptr || isTaken[index] ||
            first->bytes != second->bytes || first->lastUse >= begin ||
            giver.events.front()->api != taker.events.front()->api || map_.peak.cards.size() > 1)
          continue;
        waits.push_back({.bytes = first->bytes, .begin = first->lastUse + 1, .end = begin - 1});
        if (schedule_.peakWith(steps, waits).bytes > peak) {
          waits.pop_back();
          continue;
        }
        isTaken[index] = true;
        taker.sharesWith = giver.events.front();
        break;
      }
    }
  }

  void describe(llvm::ArrayRef<Cut> cuts, unsigned time, Lowering& plan) const {
    for (const auto [index, buffer] : llvm::enumerate(schedule_.buffers())) {
      const std::vector<const Stay*> live = schedule_.liveAt(index, time, cuts);
      for (const Stay* block : live)
        if (!llvm::is_contained(plan.lowest.live, block->event))
          plan.lowest.live.push_back(block->event);
      if (!live.empty() && !buffer.doubt.empty())
        plan.left.push_back({buffer.events.front(), buffer.doubt});
    }
  }

  const Map& map_;
  const Schedule& schedule_;
  const Room& room_;
  llvm::ArrayRef<Cut> laterFills_;
};

size_t entriesWithMemory(const Map& map) {
  return llvm::count_if(map.entries, [](const Entry& entry) {
    return (entry.steadyState.device.atMost != 0 || entry.firstCall.device.atMost != 0) &&
           entry.kind != EntryKind::StaticInit;
  });
}

}  // namespace

std::optional<Schedule> scheduleOf(const Map& map) {
  // The others may keep what the first has, so there is one entry or no plan.
  if (entriesWithMemory(map) > 1) return std::nullopt;
  for (const Entry& entry : map.entries)
    if (Schedule schedule(map, entry.schedule);
        !entry.schedule.empty() && schedule.peakWith({}).bytes == map.peak.device.bytes)
      return schedule;
  return std::nullopt;
}

Peaks peaksAt(const Map& map, uint64_t bytes) {
  const uint64_t saved = map.peak.device.atLeast - bytes;
  const auto lower = [&](Peak& peak, Footprint& footprint) {
    peak = {.bytes = bytes, .atLeast = bytes, .atMost = bytes};
    footprint.atLeast -= std::min(footprint.atLeast, saved);
    footprint.parts.clear();
    for (Amount* figure : {&footprint.bytes, &footprint.atMost, &footprint.needs})
      if (*figure) **figure -= std::min(**figure, saved);
  };
  Peaks peaks = map.peak;
  lower(peaks.device, peaks.footprint);
  for (CardPeak& card : peaks.cards)
    if (card.device.bytes == map.peak.device.bytes) lower(card.device, card.footprint);
  return peaks;
}

Lowering lowerPeak(const Map& map, const Room& room, llvm::ArrayRef<Cut> laterFills) {
  if (const std::optional<Schedule> schedule = scheduleOf(map))
    return Planner(map, *schedule, room, laterFills).run();
  const Peak& peak = map.peak.device;
  return {.lowest = {.bytes = peak.bytes == 0 ? peak.bytes : std::nullopt,
                     .atMost = peak.atMost,
                     .missing = peak.missing},
          .reason = peak.bytes == 0 ? "Nothing is allocated on the card."
                    : !peak.bytes   ? "The peak is not exact. Set the inputs that the map lists."
                    : entriesWithMemory(map) > 1
                        ? "Several entries hold memory. Choose one with --entry. A program that is "
                          "so large that it is mapped in parts gets no plan."
                        : "The peak comes of threads, of several cards, of later calls or "
                          "of a long loop, which this plan does not rearrange.",
          .fits = room.holds(map.peak)};
}

}  // namespace vramscope::plan
