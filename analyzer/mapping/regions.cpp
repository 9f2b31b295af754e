// The regions of code in which a lock is held.

#include "analyzer/mapping/entry_runs.h"

namespace vramscope {

std::vector<PathId> addRegions(EntryRuns& runs, Map& map) {
  std::set<std::string> used;
  for (const Group& group : runs.groups)
    for (const LockState& lock : map.events[group.event].locks) used.insert(lock.name);
  std::vector<PathId> sites;
  const size_t first = map.regions.size();
  const History& history = runs.survey.history;
  for (const Hold& hold : history.holds) {
    const bool guarded = guardedLock(map, {{hold.name, hold.mutexName}}) != nullptr;
    if (!used.contains(hold.name) && (!guarded || map.guardedLocks.empty())) continue;
    if (hold.round == Round::StaticInit && runs.entry != kNoFunction) continue;
    const Location at = runs.site(hold.site);
    auto region = std::find_if(
        map.regions.begin() + static_cast<ptrdiff_t>(first), map.regions.end(),
        [&](const Region& one) { return one.acquired == at && one.lock == hold.name; });
    if (region == map.regions.end()) {
      region = map.regions.insert(
          region, {hold.name, hold.mutexName, runs.name, runs.programName, guarded, at});
      region->object = identify(runs.survey, hold).object;
      sites.push_back(hold.site);
    }
    for (const Moment& release : hold.releases) {
      const uint32_t depth =
          runs.workspace.paths[runs.workspace.paths.common(hold.site, release.path)].depth;
      const Location where = runs.site(runs.workspace.paths.prefix(release.path, depth + 1));
      if (!release.when.excludes(history.mainPath) && !llvm::is_contained(region->released, where))
        region->released.push_back(where);
    }
  }
  return sites;
}

}  // namespace vramscope
