// The table of what is live at the peak, which adds up to it.

#include "reports/audit/alike.h"
#include "reports/audit/sections.h"
#include "reports/ranking.h"
#include "reports/wording.h"

namespace vramscope::audit {
namespace {

using namespace doc;
using Shares = std::map<const Event*, uint64_t>;

uint64_t sumOf(const Shares& shares) {
  uint64_t sum = 0;
  for (const auto& [event, bytes] : shares) sum += bytes;
  return sum;
}

/// The bytes that each of `live` has at the step of a timeline where they have most, on one card.
Shares fullestStep(const MapView& view, const Timeline& timeline, const Shares& live) {
  std::map<unsigned, std::map<unsigned, std::vector<std::pair<const Event*, int64_t>>>> changes;
  for (const Lifetime& block : timeline.blocks) {
    const Event* event = view.find(block.event);
    if (!block.bytes || !live.contains(event)) continue;
    const auto bytes = static_cast<int64_t>(*block.bytes);
    changes[block.card][block.begin].emplace_back(event, bytes);
    if (block.end) changes[block.card][*block.end].emplace_back(event, -bytes);
  }
  Shares fullest;
  for (const auto& [card, steps] : changes) {
    Shares now;
    for (const auto& [step, made] : steps) {
      for (const auto& [event, bytes] : made) now[event] += bytes;
      if (sumOf(now) > sumOf(fullest)) fullest = now;
    }
  }
  return fullest;
}

/// A map names the allocations that are live, not how many blocks of each. These are the bytes by
/// the first account that comes to the peak, or else those of one block each.
Shares sharesOf(const MapView& view, const Events& live, uint64_t peak) {
  Shares one;
  Shares all;
  for (const Event* event : live) {
    one[event] = event->size.bytes.value_or(event->size.minBytes.value_or(0));
    all[event] = event->totalBytes.value_or(one[event]);
  }
  if (sumOf(one) == peak) return one;
  if (sumOf(all) == peak) return all;
  Shares timed = one;
  for (const Entry& entry : view.map().entries)
    for (const auto& [event, bytes] : fullestStep(view, entry.timeline, one)) timed[event] = bytes;
  return sumOf(timed) <= peak ? timed : one;
}

Row rowOf(const Text& name, uint64_t bytes) {
  return {{name, bytesText(Amount(bytes)), sortedBy(bytes, withCommas(bytes)), {}, {}}};
}

}  // namespace

Table liveTable(const MapView& view, const Peak& peak) {
  Table table{{{"Live at the peak"}, {"Size", true}, {"Bytes", true}, {"Phase"}, {"Where"}}};
  const Events live = liveAt(view, peak);
  const uint64_t total = peak.atLeast;
  const Shares shares = sharesOf(view, live, total);
  for (const Events& group : groupAlike(view.map(), live)) {
    std::vector<Row> parts;
    uint64_t sum = 0;
    for (const Event* event : group) {
      const uint64_t bytes = shares.at(event);
      const uint64_t blocks = event->size.bytes > 0 ? bytes / *event->size.bytes : 1;
      Row& row = parts.emplace_back(
          rowOf((event->variable.empty() ? callText(*event) : code(event->variable)) +
                    (blocks > 1 ? " × " + withCommas(blocks) : ""),
                bytes));
      row.cells[3] = view.phaseName(event->phase);
      row.cells[4] = view.shortPath(*event);
      row.event = event->id;
      sum += bytes;
    }
    Row& row = table.rows.emplace_back(parts.front());
    if (group.size() == 1) continue;
    row = rowOf(groupName(group), sum);
    row.cells[3] = parts.front().cells[3];
    row.parts = std::move(parts);
  }
  table.rows = rankedBy(table.rows, [](const Row& row) { return row.cells[2].sortKey; });
  if (sumOf(shares) < total)
    table.rows.push_back(
        rowOf("more blocks of these, from other turns or calls", total - sumOf(shares)));
  if (table.rows.size() > 1) table.rows.emplace_back(rowOf(strong("Total"), total)).isTotal = true;
  return table;
}

}  // namespace vramscope::audit
