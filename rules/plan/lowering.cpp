#include "rules/plan/lowering.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringMap.h>

#include <map>
#include <set>

namespace vramscope::plan {
namespace {

/// The most bytes that are live at one time, and the first such time.
std::pair<uint64_t, unsigned> peakOf(const std::vector<Stay>& stays) {
  std::map<uint64_t, Wide> changes;
  for (const Stay& stay : stays) {
    changes[stay.begin] += stay.bytes;
    changes[uint64_t{stay.end} + 1] -= stay.bytes;
  }
  Wide live = 0;
  std::pair<uint64_t, unsigned> peak;
  for (const auto [time, change] : changes)
    if (live += change; live > peak.first) peak = {live, time};
  return peak;
}

class Planner {
 public:
  Planner(const Map& map, std::vector<Stay> stays) : map_(map), stays_(std::move(stays)) {
    for (const Event& event : map.events) events_[event.id] = &event;
    // A race or a use after a free makes the order of uses meaningless.
    for (Stay& stay : stays_)
      if (llvm::any_of(map.findings, [&](const Finding& finding) {
            return finding.level == Level::Error || finding.rule == "stream-race"
                       ? llvm::is_contained(
                             llvm::map_range(finding.related, std::mem_fn(&Step::at)),
                             events_[stay.event]->path.back().at)
                       : false;
          })) {
        stay = {stay.event, stay.bytes, stay.begin, stay.end, stay.begin, stay.end};
        faulty_.insert(stay.event);
      }
  }

  Lowering run(const Room& room) {
    Lowering plan;
    const std::vector<Stay> original = stays_;
    const uint64_t first = peakOf(stays_).first;
    for (;;) {
      const auto [peak, time] = peakOf(stays_);
      const Stay* best = nullptr;
      for (const Stay& stay : stays_)
        if (savingAt(stay, time) && (best == nullptr || stay.bytes > best->bytes)) best = &stay;
      if (best == nullptr) {
        plan.lowest = {.bytes = peak, .atLeast = peak, .atMost = peak};
        describePeak(time, plan);
        break;
      }
      plan.steps.push_back(apply(*savingAt(*best, time), std::string(best->event)));
    }
    prune(original, plan);
    const auto fits = [&](uint64_t peak) {
      const Amount needs = map_.peak.footprint.needs;
      return room.limit() && needs &&
             *needs - std::min(*needs, first - peak) + room.headroom <= *room.limit();
    };
    plan.fits = !room.limit() || fits(plan.lowest.atLeast);
    // The steps after the last that lowers the peak are of no use.
    const auto isEnough = [&](uint64_t peak) { return peak == plan.lowest.atLeast || fits(peak); };
    const auto last =
        llvm::find_if(plan.steps, [&](const Cut& step) { return isEnough(step.peak); });
    plan.steps.erase(isEnough(first) ? plan.steps.begin() : std::next(last), plan.steps.end());
    return plan;
  }

 private:
  /// Takes out the steps that the lowest peak does not need, and puts the cheapest edits first.
  void prune(const std::vector<Stay>& original, Lowering& plan) {
    constexpr size_t kMostTried = 60;
    const auto replay = [&](std::vector<Cut> steps) {
      stays_ = original;
      for (Cut& step : steps) step = apply(step.kind, step.event->id);
      return steps;
    };
    std::ranges::stable_partition(plan.steps,
                                  [](const Cut& step) { return step.kind == Saving::Drop; });
    for (size_t i = std::min(plan.steps.size(), kMostTried); i-- > 0;) {
      std::vector<Cut> fewer = plan.steps;
      fewer.erase(fewer.begin() + static_cast<ptrdiff_t>(i));
      replay(fewer);
      if (peakOf(stays_).first == plan.lowest.atLeast) plan.steps = std::move(fewer);
    }
    plan.steps = replay(plan.steps);
  }

  /// The step that takes a block out of what is live at a time, if there is one.
  std::optional<Saving> savingAt(const Stay& stay, unsigned time) const {
    if (time < stay.begin || time > stay.end || stay.bytes == 0) return std::nullopt;
    if (stay.isUnused) return Saving::Drop;
    if (time < stay.firstUse) return Saving::AllocateLater;
    if (time <= stay.lastUse) return std::nullopt;
    if (!stay.isCached) return Saving::FreeEarlier;
    return replacementOf(stay) <= time ? std::optional(Saving::FreeBeforeReplacing) : std::nullopt;
  }

  /// When the next block of its kind is allocated, if that is between its last use and its end.
  unsigned replacementOf(const Stay& stay) const {
    for (const Stay& next : stays_)
      if (next.event == stay.event && next.begin > stay.lastUse && next.begin < stay.end)
        return next.begin;
    return stay.end + 1;
  }

  /// An edit changes every block that its line makes.
  Cut apply(Saving kind, const std::string& event) {
    Cut cut{kind, events_.lookup(event)};
    for (Stay& stay : stays_) {
      if (stay.event != event) continue;
      cut.bytes = std::max(cut.bytes, stay.bytes);
      if (kind == Saving::Drop && stay.isUnused) stay.bytes = 0;
      if (kind == Saving::AllocateLater) stay.begin = stay.firstUse;
      if (kind == Saving::FreeEarlier && !stay.isCached) stay.end = stay.lastUse;
      if (kind == Saving::FreeBeforeReplacing) stay.end = replacementOf(stay) - 1;
    }
    cut.peak = peakOf(stays_).first;
    return cut;
  }

  void describePeak(unsigned time, Lowering& plan) const {
    for (const Stay& stay : stays_) {
      if (time < stay.begin || time > stay.end || stay.bytes == 0 ||
          llvm::is_contained(plan.lowest.live, stay.event))
        continue;
      plan.lowest.live.push_back(stay.event);
      if (const Event* event = events_.lookup(stay.event);
          (stay.firstUse == stay.begin && stay.lastUse == stay.end && !event->usesKnown) ||
          faulty_.contains(stay.event))
        plan.unknown.push_back(event);
    }
  }

  const Map& map_;
  std::vector<Stay> stays_;
  llvm::StringMap<const Event*> events_;
  std::set<std::string> faulty_;
};

}  // namespace

Lowering lowerPeak(const Map& map, const Room& room) {
  const Peak& peak = map.peak.device;
  const auto holdsMemory = [](const Entry& entry) {
    return entry.steadyState.device.atMost != 0 || entry.firstCall.device.atMost != 0;
  };
  const auto entry = llvm::find_if(map.entries, [&](const Entry& one) {
    return !one.schedule.empty() && peakOf(one.schedule).first == peak.bytes;
  });
  // The others may keep what the first has, so there is one entry or no plan.
  const auto others = llvm::count_if(map.entries, [&](const Entry& one) {
    return holdsMemory(one) && one.kind != EntryKind::StaticInit;
  });
  if (entry != map.entries.end() && others <= 1) return Planner(map, entry->schedule).run(room);
  return {.lowest = {.bytes = peak.bytes == 0 ? peak.bytes : std::nullopt,
                     .atMost = peak.atMost,
                     .missing = peak.missing},
          .reason = peak.bytes == 0 ? "Nothing is allocated on the card."
                    : !peak.bytes   ? "The peak is not exact. Set the inputs that the map lists."
                    : others > 1 ? "Several entries hold memory. Choose one with --entry."
                                 : "The peak comes of threads, of several cards, of later calls or "
                                   "of a long loop, which this plan does not rearrange.",
          .fits = !room.limit() || (map.peak.footprint.needs &&
                                    *map.peak.footprint.needs + room.headroom <= *room.limit())};
}

}  // namespace vramscope::plan
