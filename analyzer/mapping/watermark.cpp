#include "analyzer/mapping/watermark.h"
#include <numeric>
#include "analyzer/cards/peaks.h"

#include "analyzer/mapping/stated_counts.h"

namespace vramscope {
namespace {

/// The alternatives that are put together to show that one of them happens.
constexpr size_t kMaxAlternatives = 64;

/// Whether the middle of two bounds says something. That of an unset input's whole range does not.
bool isNarrow(uint64_t low, uint64_t high) {
  constexpr uint64_t kAlwaysNarrow = uint64_t{256} << 20U;
  return high - std::min(low, high) <= kAlwaysNarrow + (low / 4);
}

void seeFootprint(Watermark::Mark& mark, const Usage& usage) {
  const Span bytes = usage.bytes;
  const Overhead& beyond = usage.overhead;
  const uint64_t requests =
      isNarrow(bytes.low, bytes.high) ? std::midpoint(bytes.low, bytes.high) : bytes.low;
  const uint64_t estimate = llvm::SaturatingAdd(requests, beyond.rounding, beyond.pools,
                                                beyond.libraries, beyond.contexts);
  if (estimate > mark.estimate) std::tie(mark.estimate, mark.overhead) = std::tie(estimate, beyond);
  mark.mostHeld = std::max(mark.mostHeld, llvm::SaturatingAdd(bytes.high, beyond.most));
  mark.mostNeeded =
      std::max(mark.mostNeeded, llvm::SaturatingAdd(bytes.high, beyond.most - beyond.reclaimable));
  mark.mostManaged = std::max(mark.mostManaged, beyond.managed);
}

Footprint footprintOf(const Watermark::Mark& mark, const Peak& requests) {
  const Overhead& beyond = mark.overhead;
  Footprint footprint = cards::noFootprint();
  cards::addPart(footprint, cards::kRequests, mark.estimate, {});
  for (const auto& [what, bytes] :
       {std::pair(cards::kRounding, beyond.rounding), std::pair(cards::kPools, beyond.pools),
        std::pair(cards::kLibraries, beyond.libraries),
        std::pair(cards::kContext, beyond.contexts)}) {
    cards::reducePart(footprint, cards::kRequests, bytes);
    cards::addPart(footprint, what, bytes, {});
  }
  if (!requests.atMost || !isNarrow(requests.atLeast, *requests.atMost)) footprint.bytes.reset();
  footprint.atLeast = requests.atLeast - std::min(requests.atLeast, mark.mostManaged);
  footprint.atMost = Span::of(mark.mostHeld).exact();
  footprint.needs = Span::of(mark.mostNeeded).exact();
  return footprint;
}

}  // namespace

void Watermark::see(Card card, const Usage& usage, Cond when, const std::vector<Value>& mutexes) {
  Mark& mark = marks_[card];
  auto& [bytes, paths] = mark.reached[when.id()];
  bytes = std::max(bytes, usage.bytes.low);
  paths = when;

  seeFootprint(mark, usage);
  mark.highest.open.insert(usage.open.begin(), usage.open.end());
  if (std::tuple(usage.bytes.low, usage.bytes.high) >
      std::tuple(mark.highest.bytes.low, mark.highest.bytes.high)) {
    mark.highest.bytes = usage.bytes;
    mark.highest.events = usage.events;
  }
  if (usage.bytes.high <= mark.most) return;
  mark.most = usage.bytes.high;
  mark.mutexes = mutexes;
}

uint64_t Watermark::certain(const Run& count, const Marks& marks) const {
  std::vector<std::pair<uint64_t, Cond>> figures;
  for (const Mark* mark : marks)
    llvm::append_range(figures, llvm::make_second_range(mark->reached));
  llvm::stable_sort(figures, [](const auto& a, const auto& b) { return a.first > b.first; });
  // The caller is free to make the calls that lead to a figure.
  const Cond scope = withAnyChoices(count, scope_ & count.history.mainPath).value_or(scope_);
  Cond left = scope;
  for (const auto [index, figure] : llvm::enumerate(figures)) {
    const Cond reached =
        count.history.choices.empty()
            ? figure.second
            : withAnyChoices(count, figure.second & count.history.mainPath).value_or(Cond());
    if (scope.implies(reached)) return figure.first;
    if (index >= kMaxAlternatives) continue;
    left &= ~reached;
    if (!count.terms.possible(left)) return figure.first;
  }
  return 0;
}

Peak Watermark::peakOf(const Marks& marks, EntryRuns& runs, const Map& map) const {
  Span bytes{certain(runs.count, marks), 0};
  const Usage* fullest = nullptr;
  for (const Mark* mark : marks) {
    bytes.high = std::max(bytes.high, mark->most);
    if (fullest == nullptr || mark->highest.bytes.low > fullest->bytes.low)
      fullest = &mark->highest;
  }
  bytes.low = std::min(bytes.low, bytes.high);
  Peak peak{bytes.exact(), bytes.low, bytes.bounds().atMost};
  if (fullest != nullptr)
    for (const auto& [event, count] : fullest->events) peak.live.push_back(map.events[event].id);
  if (peak.bytes) return peak;
  std::set<std::string> missing;
  // An input that has a range is not why there is no upper bound.
  const auto ask = [&](const std::string& name) {
    if (peak.atMost || !runs.inputs.at(name).atMost) missing.insert(name);
  };
  const auto forAllOpen = [&](llvm::function_ref<void(const Occurrence&)> visit) {
    for (const Mark* mark : marks)
      for (const auto& [path, open] : mark->highest.open) visit(*open);
  };
  const auto forEachOpen = [&](llvm::function_ref<void(const Occurrence&)> visit) {
    if (missing.empty()) forAllOpen(visit);
  };
  const auto askRank = [&](Rank rank) {
    forEachOpen(
        [&](const Occurrence& open) { llvm::for_each(missingInputs(runs, open)[rank], ask); });
  };
  const auto askTestedInputs = [&] {
    forAllOpen([&](const Occurrence& open) {
      llvm::for_each(missingInputs(runs, open)[kTestedInput], ask);
    });
  };
  askRank(kOperand);
  // An input that only tests look at may not be all that stands in the way of a bound.
  if (peak.atMost) askTestedInputs();
  askRank(kLostOperand);
  // A test of data seldom bounds the turns of a loop, or a size.
  forEachOpen([&](const Occurrence& open) {
    if (runs.uncounted.contains(open.path) && open.action == Action::Alloc)
      missing.insert(askForCount(runs, map.events[runs.eventOf.lookup(&open)]));
  });
  forEachOpen([&](const Occurrence& open) {
    const size_t event = runs.eventOf.lookup(&open);
    if (const auto group = std::ranges::find(runs.groups, event, &Group::event);
        group != runs.groups.end() && llvm::any_of(group->count, [&](const Occurrence* one) {
          return spanOf(runs.count, one->size, one->when).high == Span::kOpen;
        }))
      missing.merge(askForVariables(runs, map.events[event]));
  });
  askTestedInputs();
  askRank(kTestedData);
  peak.missing.assign(missing.begin(), missing.end());
  // What has no bound, and rests on nothing that a user can set, has no one peak to list.
  if (!peak.atMost && missing.empty()) peak.live.clear();
  return peak;
}

Peaks Watermark::peaks(EntryRuns& runs, const Map& map) const {
  Marks device;
  Marks pinned;
  for (const auto& [card, mark] : marks_) (card != nullptr ? device : pinned).push_back(&mark);
  return {peakOf(device, runs, map), peakOf(pinned, runs, map)};
}

std::vector<CardPeak> Watermark::cards(EntryRuns& runs, const Map& map) const {
  std::vector<CardPeak> all;
  for (const auto& [card, mark] : marks_) {
    if (card == nullptr) continue;
    CardPeak& one = all.emplace_back(CardPeak{numberOf(card), peakOf({&mark}, runs, map)});
    one.footprint = footprintOf(mark, one.device);
  }
  return all;
}

}  // namespace vramscope
