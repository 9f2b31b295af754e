// Copies and blocking calls, with their totals inside each lock.

#include <llvm/Support/FormatVariadic.h>

#include <algorithm>

#include "analyzer/json/names.h"
#include "reports/audit/sections.h"
#include "reports/audit/tally.h"
#include "reports/ranking.h"

namespace vramscope::audit {
namespace {

using namespace doc;

/// A count, or the number of paths when the inputs do not give one.
Text occurrences(const Sum& count, size_t paths) {
  return count.complete ? countText(count) : Text("on " + counted(paths, "path"));
}

Text bytesIfAny(const Tally& copies) {
  return copies.paths == 0 ? Text() : bytesText(copies.bytes);
}

Row transferRow(const Scope& scope, const Events& all, Direction direction, double bytesPerSecond) {
  Events copies = scope.events;
  std::erase_if(copies, [&](const Event* event) { return trueDirection(*event) != direction; });
  if (copies.empty()) return {};
  const auto from = [&](HostMemory memory) {
    return bytesIfAny(
        tally(copies, [&](const Event& event) { return event.hostMemory == memory; }));
  };
  const Tally total = tally(copies);
  const bool timed = crossesBus(*copies.front()) && total.bytes.complete;
  const bool changes =
      scope.repeats && total.laterCount.complete &&
      std::ranges::any_of(all, [](const Event* copy) { return copy->steadyCount != copy->count; });
  return {{scopeText(scope, all), std::string(nameOf(direction)),
           occurrences(total.count, total.paths), changes ? countText(total.laterCount) : Text(),
           bytesText(total.bytes), from(HostMemory::Pageable), from(HostMemory::Pinned),
           from(HostMemory::Unknown),
           timed ? sortedBy(total.bytes.known,
                            formatSeconds(static_cast<double>(total.bytes.known) / bytesPerSecond))
                 : Text()}};
}

Table eachCopy(const MapView& view, const Events& copies) {
  Table table{{{"Buffer"},
               {"Direction"},
               {"Host side"},
               {"Count", true},
               {"Each", true},
               {"Total", true},
               {"Where"},
               {"Lock"},
               {"Entry"}}};
  const Events ranked = rankedBy(copies, [](const Event* event) { return event->totalBytes; });
  for (const Event* copy : ranked) {
    const bool sized = copy->size.bytes || copy->size.maxBytes;
    table.rows.push_back({{code(copy->variable), std::string(nameOf(trueDirection(*copy))),
                           std::string(nameOf(copy->hostMemory)), countText(*copy),
                           sized ? sizeText(*copy) : code(copy->size.expr),
                           copy->totalBytes ? bytesText(copy->totalBytes) : Text(),
                           view.shortPath(*copy), locksText(copy->locks), entryText(*copy, copies)},
                          copy->id});
  }
  return table;
}

Table syncTotals(const Map& map, const Events& waits) {
  Table table{{{"Inside"}, {"Call"}, {"Count", true}, {"In later " + map.unit + "s", true}}};
  for (const Scope& scope : byScope(map, waits)) {
    std::map<std::string, Tally> byApi;
    for (const Event* event : scope.events) byApi[event->api].add(*event);
    for (const auto& [api, total] : byApi)
      table.rows.push_back(
          {{scopeText(scope, waits), code(api), occurrences(total.count, total.paths),
            scope.repeats && total.laterCount.complete ? countText(total.laterCount) : Text()}});
  }
  return table;
}

Table eachWait(const MapView& view, const Events& shown, const Events& all) {
  Table table{{{"Where"}, {"Call"}, {"Count", true}, {"When"}, {"Stream"}, {"Lock"}, {"Entry"}}};
  for (const Event* wait : shown) {
    const Text when =
        join({view.phaseName(wait->phase), wait->inLoop && wait->count != 1 ? "in a loop" : "",
              wait->scopeEnd ? "at scope end" : ""},
             ", ");
    table.rows.push_back({{view.shortPath(*wait), callText(*wait), countText(*wait), when,
                           code(wait->stream), locksText(wait->locks), entryText(*wait, all)},
                          wait->id});
  }
  return table;
}

}  // namespace

void addTransfers(Document& out, const MapView& view, const ReportOptions& options) {
  const Map& map = view.map();
  const Events copies = view.select([](const Event& event) { return event.op == Op::Copy; });
  if (copies.empty()) return;
  Table totals{{{"Inside"},
                {"Direction"},
                {"Copies", true},
                {"In later " + map.unit + "s", true},
                {"Bytes", true},
                {"Pageable", true},
                {"Pinned", true},
                {"Not known which", true},
                {"Bus time", true}}};
  for (const Scope& scope : byScope(map, copies)) {
    for (const Direction direction :
         {Direction::HostToDevice, Direction::DeviceToHost, Direction::DeviceToDevice,
          Direction::HostToHost, Direction::Unknown})
      if (Row row = transferRow(scope, copies, direction, options.busBytesPerSecond);
          !row.cells.empty())
        totals.rows.push_back(std::move(row));
  }
  out.emplace_back(Heading{2, "Transfers"});
  out.emplace_back(Paragraph{llvm::formatv("Totals for the first {0}. Bus time is the bytes at "
                                           "{1:F1} GB/s; pageable memory is slower than that.",
                                           map.unit, options.busBytesPerSecond / 1e9)
                                 .str()});
  out.emplace_back(std::move(totals));
  if (std::ranges::count(copies, HostMemory::Unknown, &Event::hostMemory) != 0)
    out.emplace_back(Paragraph{
        "Host memory is of unknown kind when its allocation is out of sight, as for a buffer that "
        "the caller passes in: it is pageable unless the caller pinned it, which " +
        code("--pinned") + " says."});
  out.emplace_back(Folded{"Each copy, largest first (" + counted(copies.size(), "path") + ")",
                          {eachCopy(view, copies)},
                          /*optional=*/true});
}

void addSyncs(Document& out, const MapView& view) {
  constexpr size_t kInView = 5;
  const Events waits = view.select(blocks);
  if (waits.empty()) return;
  const Events ranked = rankedBy(waits, [&](const Event* event) {
    return std::tuple(guardedLock(view.map(), event->locks) != nullptr, event->op == Op::Sync,
                      event->count.value_or(event->inLoop ? UINT64_MAX : 1));
  });
  const auto cut = ranked.begin() + static_cast<ptrdiff_t>(std::min(kInView, ranked.size()));
  const Events others(cut, ranked.end());
  out.emplace_back(Heading{2, "Syncs and other blocking calls"});
  out.emplace_back(syncTotals(view.map(), waits));
  out.emplace_back(eachWait(view, Events(ranked.begin(), cut), waits));
  out.emplace_back(Folded{
      counted(others.size(), "more path"), {eachWait(view, others, waits)}, /*optional=*/true});
}

}  // namespace vramscope::audit
