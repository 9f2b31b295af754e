// Where the locks are, and what the map does and does not cover.

#include <algorithm>
#include <tuple>

#include "analyzer/json/names.h"
#include "reports/audit/sections.h"
#include "reports/audit/tally.h"
#include "support/text.h"

namespace vramscope::audit {
namespace {

using namespace doc;

/// An entry, its program, a lock and where it is taken.
using RegionKey = std::tuple<std::string, std::string, std::string, Location>;
using PathCounts = std::map<Op, size_t>;

std::map<RegionKey, PathCounts> pathsByRegion(const Map& map) {
  std::map<RegionKey, PathCounts> paths;
  for (const Event& event : map.events) {
    if (!happens(event)) continue;
    std::set<RegionKey> regions;
    for (const LockState& lock : event.locks)
      regions.emplace(event.entry, event.program, lock.name, lock.acquired);
    for (const RegionKey& region : regions)
      ++paths[region][takesMemory(event) ? Op::Alloc : event.op];
  }
  return paths;
}

/// Empty for a lock that is not guarded and holds nothing that the table counts.
Row regionRow(const MapView& view, const Region& region, PathCounts paths) {
  if (!region.guarded && paths[Op::Alloc] + paths[Op::Copy] + paths[Op::Sync] == 0) return {};
  std::vector<Text> released;
  released.reserve(region.released.size());
  for (const Location& at : region.released) released.push_back(code(view.place(at)));
  const auto number = [&](Op op) { return sortedBy(paths[op], withCommas(paths[op])); };
  return {{code(region.lock) + (region.guarded ? " (guarded)" : ""), code(region.mutex),
           code(view.place(region.acquired)), series(released, 3), number(Op::Alloc),
           number(Op::Copy), number(Op::Sync), entryName(region.entry, region.program)}};
}

void addCalls(Document& out, const MapView& view, const char* title,
              const std::vector<Unreached>& calls) {
  if (calls.empty()) return;
  Table table{{{"Where"}, {"Call"}, {"Why"}}};
  for (const Unreached& call : calls)
    table.rows.push_back({{code(view.place(call.at)), code(call.api), prose(call.reason)}});
  out.emplace_back(Heading{3, title});
  out.emplace_back(std::move(table));
}

void addQuietFiles(Document& out, const MapView& view) {
  constexpr size_t kMostNames = 150;
  std::vector<Text> names;
  for (const FileCoverage& file : view.map().coverage.files)
    if (file.allocations == 0) names.push_back(code(view.place({file.path})));
  if (names.empty()) return;
  out.emplace_back(Heading{3, "Files that allocate nothing"});
  out.emplace_back(Paragraph{series(names, kMostNames) + "."});
}

void addFilesRead(Document& out, const Map& map) {
  constexpr size_t kMostNames = 12;
  std::vector<Text> names;
  for (const FileRead& file : map.filesRead)
    names.push_back(code(file.path) +
                    (" (" + (file.bytes ? formatBytes(*file.bytes) : "not there") + ")"));
  if (!names.empty())
    out.emplace_back(Paragraph{"The program opens " + series(names, kMostNames) + "."});
}

/// Those that only widen bounds hide nothing, and the bounds show what they cost.
void addApproximations(Document& out, const MapView& view) {
  Table table{{{"Where"}, {"What"}, {"Effect"}}};
  std::set<std::string> told;
  for (const Approximation& one : view.map().coverage.approximations) {
    if (one.direction == Bias::Wider) continue;
    if (told.insert(one.kind == Shortcut::Shared ? one.message : view.place(one.at) + one.message)
            .second)
      table.rows.push_back(
          {{code(view.place(one.at)), prose(one.message),
            one.direction == Bias::Under ? "no upper bound" : "findings may be missing"}});
  }
  if (table.rows.empty()) return;
  out.emplace_back(Heading{3, "Approximations"});
  out.emplace_back(std::move(table));
}

}  // namespace

void addLockRegions(Document& out, const MapView& view) {
  Table table{{{"Lock"},
               {"Mutex"},
               {"Taken"},
               {"Released"},
               {"Paths that allocate", true},
               {"Paths that copy", true},
               {"Paths that sync", true},
               {"Entry"}}};
  std::map<RegionKey, PathCounts> paths = pathsByRegion(view.map());
  for (const Region& region : view.map().regions) {
    Row row = regionRow(view, region,
                        paths[{region.entry, region.program, region.lock, region.acquired}]);
    if (!row.cells.empty()) table.rows.push_back(std::move(row));
  }
  if (table.rows.empty()) return;
  out.emplace_back(Heading{2, "Lock regions"});
  out.emplace_back(
      Paragraph{"A call path in a loop counts once here. Threads that are started and joined "
                "inside a region belong to it."});
  out.emplace_back(std::move(table));
}

void addGaps(Document& out, const MapView& view) {
  if (view.map().coverage.gaps.empty()) return;
  Table table{{{"Where"}, {"Kind"}, {"What"}, {"Lock"}}};
  for (const Gap& gap : view.map().coverage.gaps)
    table.rows.push_back({{code(view.place(gap.at)), std::string(nameOf(gap.kind)),
                           prose(gap.message), locksText(gap.locks)}});
  out.emplace_back(Heading{3, "Not understood"});
  out.emplace_back(std::move(table));
}

void addCoverage(Document& out, const MapView& view) {
  const Map& map = view.map();
  std::vector<Text> entries;
  entries.reserve(map.entries.size());
  for (const Entry& entry : map.entries)
    entries.push_back(entryName(entry.name, entry.program) +
                      (entry.kind == EntryKind::Setup ? " (set-up)" : ""));
  Text text =
      join({"vramscope", map.toolVersion, "read", counted(map.coverage.files.size(), "file")}, " ");
  if (!entries.empty()) text += ", starting from " + series(entries, 12);
  out.emplace_back(Heading{2, "Coverage"});
  out.emplace_back(Paragraph{text + "."});
  addFilesRead(out, map);
  addGaps(out, view);
  addApproximations(out, view);
  addQuietFiles(out, view);
  addCalls(out, view, "Memory calls in inactive #if branches", map.coverage.inactive);
  addCalls(out, view, "Allocation calls that no entry reaches", map.coverage.unreached);
}

}  // namespace vramscope::audit
