#include "analyzer/json/migration.h"

#include <llvm/ADT/STLExtras.h>

#include <set>

namespace vramscope {
namespace {

/// A map without bounds gave a figure where it took that for exact.
void addBounds(Map& map) {
  std::vector<Peaks*> all = {&map.peak};
  for (Entry& entry : map.entries) all.insert(all.end(), {&entry.firstCall, &entry.steadyState});
  for (Region& region : map.regions)
    all.insert(all.end(), {&region.firstCall, &region.steadyState});
  for (Peaks* peaks : all)
    for (Peak* peak : {&peaks->device, &peaks->pinned})
      if (map.coverage.complete) peak->atMost = peak->bytes;
  for (Event& event : map.events) {
    event.total = {event.totalBytes.value_or(0), event.totalBytes};
    event.steadyTotal = {event.steadyTotalBytes.value_or(0), event.steadyTotalBytes};
  }
}

/// Release 0.1.0 shows its comments only in what they accepted.
void addAllowComments(Map& map) {
  std::set<std::tuple<std::string, std::string, unsigned>> seen;
  for (const Finding& finding : map.accepted) {
    const auto event = std::ranges::find(map.events, finding.event, &Event::id);
    const Location& at = event == map.events.end() ? finding.at : event->userLine().at;
    if (seen.emplace(finding.rule + finding.reason, at.file, at.line).second)
      map.allowComments.push_back({finding.rule, at, finding.reason});
  }
}

/// Release 0.1.0 has the places of its gaps, and not the routes to them.
void keepOneRouteToEachGap(Map& map) {
  std::set<std::pair<Location, std::string>> seen;
  for (Gap& gap : map.coverage.gaps) {
    gap.behind.clear();
    gap.routes.clear();
    if (!gap.locks.empty() && seen.emplace(gap.at, gap.subject).second) gap.routes.emplace_back();
  }
}

void dropRustLocks(Map& map) {
  const auto inRust = [](const LockState& lock) { return lock.acquired.file.ends_with(".rs"); };
  for (Event& event : map.events) std::erase_if(event.locks, inRust);
  for (Gap& gap : map.coverage.gaps) std::erase_if(gap.locks, inRust);
  for (const ForeignCall& call : std::exchange(map.foreign, {}))
    map.coverage.gaps.push_back(
        {.kind = GapKind::Unsupported,
         .at = call.at,
         .subject = "Rust",
         .message = "the baseline was made by a release that did not read Rust; write it again",
         .locks = call.locks});
}

void dropFormulas(const Map& older, Map& map) {
  const bool knowsFirstUses =
      llvm::any_of(older.events, [](const Event& event) { return !event.onceFor.empty(); });
  const auto reduce = [](std::vector<LockState>& locks) {
    for (LockState& lock : locks)
      lock = {lock.name, lock.mutex, lock.held, lock.acquired, lock.reason};
  };
  for (Event& event : map.events) {
    event.times.clear();
    event.size.formulas.clear();
    reduce(event.locks);
    if (knowsFirstUses) continue;
    event.onceFor.clear();
    event.emptiedBy.clear();
  }
  for (ForeignCall& call : map.foreign) {
    reduce(call.locks);
    call.repeatsSetUp = false;
  }
  for (Region& region : map.regions) region.object.clear();
  for (Gap& gap : map.coverage.gaps) {
    reduce(gap.locks);
    for (Route& route : gap.routes) route.times.clear();
  }
  for (CriticalSection& section : map.coverage.sections) {
    section.hostWork.clear();
    std::erase_if(section.suspects, [](const Suspect& suspect) { return suspect.dead; });
  }
}

}  // namespace

void migrate(Map& map, bool hasBounds) {
  if (!hasBounds) addBounds(map);
  if (map.coverage.listsSuspects) return;
  if (map.allowComments.empty()) addAllowComments(map);
  keepOneRouteToEachGap(map);
}

std::string reduceTo(const Map& older, Map& map) {
  if (older.coverage.hasFormulas) return "";
  dropFormulas(older, map);
  if (!older.coverage.listsSuspects) {
    map.coverage.sections.clear();
    keepOneRouteToEachGap(map);
  }
  if (!older.coverage.readsRust) dropRustLocks(map);
  return "A stored map is of an older release, so conditions and loops were compared by their "
         "text, and early returns not at all. Write it again with `vramscope map --format json`.";
}

}  // namespace vramscope
