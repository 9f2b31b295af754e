// Where the locks are, and what the map does and does not cover.

#include <algorithm>

#include "analyzer/json/names.h"
#include "reports/audit/sections.h"
#include "reports/audit/tally.h"

namespace vramscope::audit {
namespace {

using namespace doc;

/// Empty for a lock that is not guarded and holds nothing that the table counts.
Row regionRow(const MapView& view, const Region& region) {
  std::map<Op, size_t> paths;
  for (const Event& event : view.map().events) {
    if (!happens(event) || event.entry != region.entry || event.program != region.program) continue;
    const auto isThis = [&](const LockState& lock) {
      return lock.name == region.lock && lock.acquired == region.acquired;
    };
    if (std::ranges::any_of(event.locks, isThis))
      ++paths[takesMemory(event) ? Op::Alloc : event.op];
  }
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

/// Those that may hide something get a row each; the others only widen bounds, and are counted.
void addApproximations(Document& out, const MapView& view) {
  Table table{{{"Where"}, {"What"}, {"Effect"}}};
  std::map<Shortcut, size_t> widening;
  std::set<std::string> told;
  for (const Approximation& one : view.map().coverage.approximations) {
    if (one.direction == Bias::Wider)
      ++widening[one.kind];
    else if (told.insert(one.kind == Shortcut::Shared ? one.message
                                                      : view.place(one.at) + one.message)
                 .second)
      table.rows.push_back(
          {{code(view.place(one.at)), prose(one.message),
            one.direction == Bias::Under ? "no upper bound" : "findings may be missing"}});
  }
  if (table.rows.empty() && widening.empty()) return;
  out.emplace_back(Heading{3, "Approximations"});
  if (!table.rows.empty()) out.emplace_back(std::move(table));
  std::vector<Text> kinds;
  for (const auto& [kind, places] : widening)
    kinds.push_back(code(std::string(nameOf(kind))) + " at " + counted(places, "place"));
  if (!kinds.empty())
    out.emplace_back(Paragraph{"The bounds allow for " + series(kinds) + "; the JSON lists each."});
}

}  // namespace

void addLockRegions(Document& out, const MapView& view) {
  Table table{{{"Lock"},
               {"Mutex"},
               {"Taken"},
               {"Released"},
               {"Allocations", true},
               {"Copies", true},
               {"Syncs", true},
               {"Entry"}}};
  for (const Region& region : view.map().regions)
    if (Row row = regionRow(view, region); !row.cells.empty()) table.rows.push_back(std::move(row));
  if (table.rows.empty()) return;
  out.emplace_back(Heading{2, "Lock regions"});
  out.emplace_back(
      Paragraph{"The figures count call paths. Threads that are started and joined inside a region "
                "belong to it."});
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
  addGaps(out, view);
  addApproximations(out, view);
  addQuietFiles(out, view);
  addCalls(out, view, "Memory calls in inactive #if branches", map.coverage.inactive);
  addCalls(out, view, "Allocation calls that no entry reaches", map.coverage.unreached);
}

}  // namespace vramscope::audit
