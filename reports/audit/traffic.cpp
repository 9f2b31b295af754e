// Copies and blocking calls, with their totals inside each lock.

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <tuple>

#include "analyzer/json/names.h"
#include "reports/audit/sections.h"
#include "reports/audit/tally.h"
#include "reports/ranking.h"
#include "reports/size_names.h"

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

/// `differs` says whether any copy of the map is more or less frequent in later calls.
Row transferRow(const Scope& scope, const Events& all, Direction direction, double bytesPerSecond,
                bool differs) {
  Events copies = scope.events;
  std::erase_if(copies, [&](const Event* event) { return trueDirection(*event) != direction; });
  if (copies.empty()) return {};
  const auto from = [&](HostMemory memory) {
    return bytesIfAny(
        tally(copies, [&](const Event& event) { return event.hostMemory == memory; }));
  };
  const Tally total = tally(copies);
  const bool timed = crossesBus(*copies.front()) && total.bytes.complete;
  const bool changes = scope.repeats && total.laterCount.complete && differs;
  return {{scopeText(scope, all), std::string(nameOf(direction)),
           occurrences(total.count, total.paths), changes ? countText(total.laterCount) : Text(),
           bytesText(total.bytes), from(HostMemory::Pageable), from(HostMemory::Pinned),
           from(HostMemory::Unknown),
           timed ? sortedBy(total.bytes.known,
                            formatSeconds(static_cast<double>(total.bytes.known) / bytesPerSecond))
                 : Text()}};
}

/// The call paths of one line that are alike in what the tables say, in order of first appearance.
std::vector<Events> byLine(const Events& events) {
  using Key = std::tuple<std::string, std::string, Location, std::string, Phase, Direction,
                         HostMemory, std::vector<std::pair<std::string, Held>>>;
  std::map<Key, size_t> index;
  std::vector<Events> lines;
  for (const Event* event : events) {
    std::vector<std::pair<std::string, Held>> locks;
    for (const LockState& lock : event->locks) locks.emplace_back(lock.name, lock.held);
    const Key key(event->entry, event->program, event->userLine().at, event->api, event->phase,
                  trueDirection(*event), event->hostMemory, std::move(locks));
    const auto [slot, isNew] = index.try_emplace(key, lines.size());
    if (isNew) lines.emplace_back();
    lines[slot->second].push_back(event);
  }
  return lines;
}

/// A path in full; for several, their line and where they part on the way to it.
Text whereText(const MapView& view, const Events& paths) {
  constexpr size_t kMostCallers = 4;
  const Event& first = *paths.front();
  if (paths.size() == 1) return view.shortPath(first);
  size_t fork = first.userFrame;
  for (const Event* path : paths)
    fork = std::min<size_t>(
        fork, std::ranges::mismatch(first.path, path->path, {}, &Frame::at, &Frame::at).in1 -
                  first.path.begin());
  const Text line = code(view.place(first.userLine().at));
  std::set<Location> callers;
  for (const Event* path : paths)
    if (fork < path->userFrame) callers.insert(path->path[fork].at);
  if (callers.size() < 2 || callers.size() > kMostCallers)
    return line + " on " + counted(paths.size(), "path");
  return line + " from " + view.chain({callers.begin(), callers.end()}, ", ");
}

Text timesText(const Events& paths) {
  if (paths.size() == 1) return countText(*paths.front());
  const Tally total = tally(paths);
  if (total.count.complete) return countText(total.count);
  const std::string turns = turnsFormula(*paths.front());
  const bool alike =
      llvm::all_of(paths, [&](const Event* path) { return path->countExpr == turns; });
  return alike && !turns.empty() ? code(turns) + " on each path" : countText(total.count);
}

/// The distinct names that `nameFor` gives the paths.
template <class Name>
Text namesText(const Events& paths, size_t limit, Name nameFor) {
  std::set<std::string> seen{""};
  std::vector<Text> names;
  for (const Event* path : paths)
    if (const std::string name = nameFor(*path); seen.insert(name).second)
      names.push_back(code(name));
  return series(names, names.size() == limit + 1 ? limit + 1 : limit);
}

/// The copy's memory without its indices, which differ from path to path.
std::string bufferName(const Event& copy) {
  return copy.variable.substr(0, copy.variable.find('['));
}

/// The table of totals names the lock, if there is only one.
Column lockColumn(const MapView& view, const Events& all) {
  return {.title = "Lock", .dispensable = byScope(view, all).size() == 1};
}

/// A row for each line, which opens to its paths. `cellsOf` takes the paths of a row.
template <class Cells>
void addLines(Table& table, llvm::ArrayRef<Events> lines, Cells cellsOf) {
  for (const Events& paths : lines) {
    Row& row = table.rows.emplace_back(Row{.cells = cellsOf(paths), .isSummary = true});
    if (paths.size() == 1)
      row.event = paths.front()->id;
    else
      for (const Event* path : paths) row.parts.push_back({cellsOf({path}), path->id});
  }
}

Table copiesTable(const MapView& view, llvm::ArrayRef<Events> lines, const Events& all) {
  Table table{{{"Where"},
               {"Buffer"},
               {"Direction"},
               {"Host side"},
               {"Count", true},
               {"Total", true},
               {"Each"},
               lockColumn(view, all),
               {"Entry"}}};
  addLines(table, lines, [&](const Events& paths) -> std::vector<Text> {
    const Event& first = *paths.front();
    const Sum bytes = tally(paths).bytes;
    Text each;
    if (!bytes.complete && paths.size() == 1)
      each = first.size.bytes || first.size.maxBytes ? sizeText(first)
                                                     : code(withSourceNames(first.size).expr);
    return {whereText(view, paths),
            namesText(paths, 2, bufferName),
            std::string(nameOf(trueDirection(first))),
            first.hostMemory == HostMemory::Unknown ? "not known"
                                                    : std::string(nameOf(first.hostMemory)),
            timesText(paths),
            bytes.known != 0 || bytes.most ? bytesText(bytes) : Text(),
            each,
            locksText(first.locks),
            entryText(first, all)};
  });
  return table;
}

bool mayBePageable(const Event& copy) {
  return copy.hostMemory == HostMemory::Pageable || copy.hostMemory == HostMemory::Unknown;
}

bool isGuarded(const MapView& view, const Events& paths) {
  return guardedLock(view.map(), paths.front()->locks) != nullptr;
}

/// Shows the lines inside a guarded lock, which come first, and at least a few; folds the rest.
template <class MakeTable>
void addRanked(Document& out, const MapView& view, llvm::ArrayRef<Events> lines, const char* what,
               MakeTable tableOf) {
  constexpr size_t kLeastInView = 12;
  const size_t guarded =
      llvm::count_if(lines, [&](const Events& paths) { return isGuarded(view, paths); });
  const size_t shown = std::min(lines.size(), std::max(guarded, kLeastInView));
  out.emplace_back(tableOf(lines.take_front(shown)));
  out.emplace_back(Folded{counted(lines.size() - shown, "more line") + " with " + what,
                          {tableOf(lines.drop_front(shown))},
                          InMarkdown::IfRoom});
}

void addEachCopy(Document& out, const MapView& view, const Events& copies) {
  std::vector<Events> pageable;
  std::vector<Events> others;
  const auto weight = [&](const Events& paths) {
    return std::pair(isGuarded(view, paths), tally(paths).bytes.known);
  };
  for (Events& paths : rankedBy(byLine(copies), weight))
    (mayBePageable(*paths.front()) ? pageable : others).push_back(std::move(paths));
  const auto tableOf = [&](llvm::ArrayRef<Events> lines) {
    return copiesTable(view, lines, copies);
  };
  if (!pageable.empty()) {
    Text text = "These lines copy from or to pageable memory.";
    if (std::ranges::count(copies, HostMemory::Unknown, &Event::hostMemory) != 0)
      text =
          "These lines copy from or to pageable memory, or may. The host side is not known where "
          "its allocation is out of sight, as for a buffer "
          "that the caller passes in. If the caller pinned it, say so with " +
          code("--pinned") + ".";
    out.emplace_back(Paragraph{text});
    addRanked(out, view, pageable, "pageable copies", tableOf);
  }
  out.emplace_back(Folded{"Copies with no pageable side, on " + counted(others.size(), "line"),
                          {tableOf(others)},
                          InMarkdown::IfRoom});
}

Table syncTotals(const MapView& view, const Events& waits) {
  Table table{{{"Inside"}, {"Call"}, {"Count", true}, {"In later " + view.map().unit + "s", true}}};
  for (const Scope& scope : byScope(view, waits)) {
    std::map<std::string, Tally> byApi;
    for (const Event* event : scope.events) byApi[event->api].add(*event);
    for (const auto& [api, total] : byApi)
      table.rows.push_back(
          {{scopeText(scope, waits), code(api), occurrences(total.count, total.paths),
            scope.repeats && total.laterCount.complete ? countText(total.laterCount) : Text()}});
  }
  return table;
}

Table waitsTable(const MapView& view, llvm::ArrayRef<Events> lines, const Events& all) {
  Table table{{{"Where"},
               {"Call"},
               {"Count", true},
               {"When"},
               {.title = "Stream", .dispensable = true},
               lockColumn(view, all),
               {"Entry"}}};
  addLines(table, lines, [&](const Events& paths) -> std::vector<Text> {
    const Event& first = *paths.front();
    const bool repeats =
        llvm::any_of(paths, [](const Event* wait) { return wait->inLoop && wait->count != 1; });
    const Text when = join({view.phaseName(first.phase), repeats ? "in a loop" : "",
                            first.scopeEnd ? "at scope end" : ""},
                           ", ");
    return {whereText(view, paths),
            callText(first),
            timesText(paths),
            when,
            namesText(paths, 1, [](const Event& wait) { return wait.stream; }),
            locksText(first.locks),
            entryText(first, all)};
  });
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
  const bool differs =
      llvm::any_of(copies, [](const Event* copy) { return copy->steadyCount != copy->count; });
  for (const Scope& scope : byScope(view, copies)) {
    for (const Direction direction :
         {Direction::HostToDevice, Direction::DeviceToHost, Direction::DeviceToDevice,
          Direction::HostToHost, Direction::Unknown})
      if (Row row = transferRow(scope, copies, direction, options.busBytesPerSecond, differs);
          !row.cells.empty())
        totals.rows.push_back(std::move(row));
  }
  out.emplace_back(Heading{2, "Transfers"});
  out.emplace_back(Paragraph{llvm::formatv("Totals for the first {0}. Bus time is the bytes at "
                                           "{1:F1} GB/s; pageable memory is slower than that.",
                                           map.unit, options.busBytesPerSecond / 1e9)
                                 .str()});
  out.emplace_back(std::move(totals));
  addEachCopy(out, view, copies);
}

void addSyncs(Document& out, const MapView& view) {
  const Events waits = view.select(blocks);
  if (waits.empty()) return;
  const std::vector<Events> lines = rankedBy(byLine(waits), [&](const Events& paths) {
    uint64_t count = 0;
    for (const Event* wait : paths)
      count = llvm::SaturatingAdd(count, wait->count.value_or(wait->inLoop ? UINT32_MAX : 1));
    return std::tuple(isGuarded(view, paths), paths.front()->op == Op::Sync, count);
  });
  out.emplace_back(Heading{2, "Syncs and other blocking calls"});
  out.emplace_back(syncTotals(view, waits));
  addRanked(out, view, lines, "blocking calls",
            [&](llvm::ArrayRef<Events> some) { return waitsTable(view, some, waits); });
}

}  // namespace vramscope::audit
