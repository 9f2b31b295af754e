// Which free belongs to which allocation.

#include "analyzer/mapping/entry_runs.h"

namespace vramscope {

void linkReleases(EntryRuns& runs, Map& map) {
  const Run& run = runs.survey;
  llvm::DenseMap<ObjectId, llvm::SmallSetVector<size_t, 2>> acquired;
  llvm::DenseMap<ObjectId, Cond> freed;
  for (const Occurrence& occurrence : run.history.occurrences) {
    const auto known = runs.eventOf.find(&occurrence);
    if (known == runs.eventOf.end() || !changesMemory(occurrence.action)) continue;
    Event& event = map.events[known->second];
    for (const Case& target : targetsOf(run, occurrence.pointer, occurrence.when)) {
      if (occurrence.action == Action::Alloc || occurrence.action == Action::Pin) {
        acquired[target.value->object].insert(known->second);
        continue;
      }
      if (occurrence.action == Action::Free && !isLater(occurrence.round))
        freed[target.value->object] |= target.when;
      for (const size_t index : acquired.lookup(target.value->object)) {
        Event& source = map.events[index];
        if ((source.op == Op::Pin) != (event.op == Op::Unpin) ||
            llvm::is_contained(source.freedBy, event.id))
          continue;
        source.freedBy.push_back(event.id);
        // The function that has the name of the memory is the user's, when it frees it too.
        const auto owner = static_cast<ptrdiff_t>(source.userFrame);
        if (source.userFrame < event.path.size() && source.entry == event.entry &&
            event.path[owner].function == source.userLine().function &&
            llvm::none_of(
                llvm::drop_begin(event.path, owner),
                [](const Frame& frame) { return frame.startsThread; }) &&
            std::equal(
                source.path.begin(), source.path.begin() + owner, event.path.begin(),
                [](const Frame& a, const Frame& b) { return a.at == b.at; })) {
          event.userFrame = source.userFrame;
          event.wrapper = event.userFrame + 1 < event.path.size()
                              ? event.path[event.userFrame + 1].function
                              : "";
        }
        event.variable = source.variable;
        event.space = source.space;
        if (llvm::StringRef(source.api).contains("Async")) event.blocking = false;
      }
    }
  }
  // A pointer that is left behind keeps nothing.
  for (const Group& group : runs.groups)
    if (group.first().action == Action::Alloc && !isLater(group.first().round) &&
        !group.survey.empty() && llvm::all_of(group.survey, [&](const Occurrence* one) {
          return isLater(one->round) || (one->succeeded & run.history.mainPath)
                                            .implies(freed.lookup(one->pointer->object));
        }))
      map.events[group.event].keptBy.clear();
  // The free that usually happens comes first.
  llvm::StringSet<> rare;
  for (const Group& group : runs.groups)
    if (map.events[group.event].errorPath) rare.insert(map.events[group.event].id);
  for (const Group& group : runs.groups) {
    std::vector<std::string>& frees = map.events[group.event].freedBy;
    std::vector<std::string> ordered;
    for (const bool wanted : {false, true})
      llvm::copy_if(frees, std::back_inserter(ordered),
                    [&](const std::string& id) { return rare.contains(id) == wanted; });
    frees = std::move(ordered);
  }
}

}  // namespace vramscope
