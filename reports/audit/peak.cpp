// The peak, what is live at it, and the lifetime chart.

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "reports/audit/alike.h"
#include "reports/audit/sections.h"
#include "reports/ranking.h"
#include "reports/wording.h"
#include "support/text.h"

namespace vramscope::audit {
namespace {

using namespace doc;

constexpr size_t kMostBars = 24;
constexpr size_t kMostCharts = 4;

bool isZero(const Peak& peak) {
  return peak.bytes == 0 || (peak.live.empty() && peak.missing.empty() && peak.atLeast == 0);
}

Table peaksTable(const Map& map) {
  Table table{{{"Peak during"},
               {"Device, first " + map.unit, true},
               {"Device, later", true},
               {"Pinned, first " + map.unit, true},
               {"Pinned, later", true}}};
  const bool pins = !isZero(map.peak.pinned);
  const auto add = [&](const Text& name, const Peaks& first, const Peaks& later, bool repeats) {
    if (isZero(first.device) && isZero(first.pinned)) return;
    table.rows.push_back(
        {{name, bytesText(first.device), repeats ? bytesText(later.device) : Text(),
          pins ? bytesText(first.pinned) : Text(),
          pins && repeats ? bytesText(later.pinned) : Text()}});
  };
  std::map<std::pair<std::string, std::string>, std::vector<const Region*>> regions;
  for (const Region& region : map.regions)
    if (region.guarded) regions[{region.entry, region.program}].push_back(&region);
  for (const Entry& entry : map.entries) {
    const bool repeats = entry.kind == EntryKind::Hot;
    add(entryName(entry.name, entry.program), entry.firstCall, entry.steadyState, repeats);
    for (const Region* region : regions[{entry.name, entry.program}])
      add("↳ inside " + code(region->lock), region->firstCall, region->steadyState, repeats);
  }
  return table;
}

/// One bar for each allocation, from its first block to its last.
struct Stretch {
  const Event* event = nullptr;
  Amount bytes;
  unsigned begin = 0;
  unsigned end = 0;
  unsigned blocks = 0;
  std::string group;  ///< Its name, if it stands for several that are alike.
};

std::vector<Stretch> stretchesOf(const MapView& view, const Timeline& timeline) {
  std::vector<Stretch> stretches;
  std::map<const Event*, size_t> index;
  for (const Lifetime& block : timeline.blocks) {
    const Event* event = view.find(block.event);
    if (event == nullptr) continue;
    const auto [slot, isNew] = index.try_emplace(event, stretches.size());
    if (isNew) stretches.push_back({event, block.bytes, block.begin});
    Stretch& stretch = stretches[slot->second];
    stretch.bytes = std::max(stretch.bytes, block.bytes);
    stretch.end = std::max(stretch.end, block.end.value_or(timeline.steps));
    ++stretch.blocks;
  }
  Events events;
  for (const Stretch& stretch : stretches) events.push_back(stretch.event);
  std::vector<Stretch> folded;
  for (const Events& group : groupAlike(view.map(), events)) {
    Stretch& first = folded.emplace_back(stretches[index[group.front()]]);
    // What is freed again need not be live together.
    const bool lasts = group.size() > 1 && !group.front()->keptBy.empty();
    if (lasts) first.group = groupName(group);
    for (const Event* event : llvm::drop_begin(group)) {
      const Stretch& next = stretches[index[event]];
      if (lasts)
        folded.back().bytes = folded.back().bytes.value_or(0) + next.bytes.value_or(0);
      else
        folded.push_back(next);
    }
  }
  return folded;
}

Bar barOf(const Stretch& stretch, const Peak& peak) {
  const Event& event = *stretch.event;
  std::string label = !stretch.group.empty()   ? stretch.group
                      : event.variable.empty() ? event.api
                                               : event.variable;
  if (stretch.bytes) label += " (" + formatBytes(*stretch.bytes) + ")";
  if (event.space == Space::Pinned) label += " pinned";
  if (stretch.blocks > 1) label += " (" + std::to_string(stretch.blocks) + " times)";
  return {label, stretch.begin, stretch.end, isAtKnownPeak(peak, event.id)};
}

void addChart(Document& out, const MapView& view, size_t index) {
  const Entry& entry = view.map().entries[index];
  std::vector<Stretch> stretches = stretchesOf(view, entry.timeline);
  Text caption = "Lifetimes in the first call of " + entryName(entry.name, entry.program) +
                 ". The axis shows the order of things, not time.";
  if (entry.firstCall.device.isSettled()) caption += " What is live at the peak is marked.";
  if (entry.timeline.truncated) caption += " The timeline had too many blocks and is cut short.";
  if (stretches.size() > kMostBars) {
    stretches = rankedBy(stretches,
                         [](const Stretch& stretch) { return stretch.bytes.value_or(UINT64_MAX); });
    stretches.resize(kMostBars);
    stretches = rankedBy(stretches, [](const Stretch& stretch) { return -int64_t{stretch.begin}; });
    caption += " Small allocations may be left out.";
  }
  Chart chart{index, entry.timeline.steps};
  for (const LockSpan& span : entry.timeline.locks)
    if (chart.locks.size() < kMostBars) chart.locks.push_back({span.name, span.begin, span.end});
  for (const Stretch& stretch : stretches)
    chart.blocks.push_back(barOf(stretch, entry.firstCall.device));
  if (chart.blocks.empty()) return;
  out.emplace_back(Paragraph{caption});
  out.emplace_back(std::move(chart));
}

/// Charts for the entries with the highest peaks. Set-up entries are charted only when alone.
void addCharts(Document& out, const MapView& view) {
  const std::vector<Entry>& entries = view.map().entries;
  const auto isSetup = [](const Entry& entry) {
    return entry.kind == EntryKind::Setup || entry.kind == EntryKind::StaticInit;
  };
  const bool onlySetup = std::ranges::all_of(entries, isSetup);
  std::vector<size_t> charted;
  for (size_t i = 0; i < entries.size(); ++i)
    if (!entries[i].timeline.blocks.empty() && (onlySetup || !isSetup(entries[i])))
      charted.push_back(i);
  charted = rankedBy(charted, [&](size_t i) { return entries[i].firstCall.device.atLeast; });
  charted.resize(std::min(charted.size(), kMostCharts));
  for (const size_t index : charted) addChart(out, view, index);
}

}  // namespace

Events liveAt(const MapView& view, const Peak& peak) {
  Events live;
  for (const std::string& id : peak.live)
    if (const Event* event = view.find(id)) live.push_back(event);
  live = rankedBy(live, [](const Event* event) { return event->size.bytes; });
  return live;
}

void addPeak(Document& out, const MapView& view) {
  const Map& map = view.map();
  if (isZero(map.peak.device) && isZero(map.peak.pinned)) return;
  Text text = "The device peak is " + peakSentence(map.peak.device) + ".";
  if (!map.peak.device.missing.empty()) {
    std::vector<Text> names;
    for (const std::string& name : map.peak.device.missing) names.push_back(code(name));
    text += " It depends on " + series(names, 16) + ", not yet set.";
  }
  text +=
      " It counts requested bytes in runs where nothing fails, not the CUDA context or what a pool "
      "retains. Of the host's memory only the pinned is counted, not that of " +
      code("malloc") + ", " + code("new") + " or a vector.";
  out.emplace_back(Heading{2, "Peak"});
  out.emplace_back(Paragraph{text});
  if (map.peak.device.isSettled()) out.emplace_back(liveTable(view, map.peak.device));
  out.emplace_back(peaksTable(map));
  const bool setUpHolds = llvm::any_of(map.entries, [](const Entry& entry) {
    return entry.kind == EntryKind::Setup &&
           !(isZero(entry.firstCall.device) && isZero(entry.firstCall.pinned));
  });
  if (setUpHolds && map.entries.size() > 1)
    out.emplace_back(
        Paragraph{"What a set-up entry keeps is in its own row alone, and adds to the others."});
  addCharts(out, view);
}

}  // namespace vramscope::audit
