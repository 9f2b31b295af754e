// Groups occurrences into events, and fills in what needs no analysis of its own.

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/xxhash.h>

#include <llvm/ADT/MapVector.h>
#include "analyzer/mapping/entry_runs.h"
#include "analyzer/mapping/frequency.h"

namespace vramscope {
namespace {

void groupOccurrences(EntryRuns& runs, const StaticEvents& statics) {
  StaticEvents groupOf;
  for (const Run* run : {&runs.survey, &runs.count}) {
    for (const Occurrence& occurrence : run->history.occurrences) {
      if (!occurrence.isListed()) continue;
      // One call of a container may both allocate and free.
      const std::tuple key{occurrence.path, occurrence.name(), occurrence.action};
      if (const auto known = statics.find(key); known != statics.end()) {
        runs.eventOf[&occurrence] = known->second;
        continue;
      }
      const bool counted = run == &runs.count;
      if (!groupOf.contains(key) &&
          (counted ? !run->terms.possible(occurrence.when)
                   : !run->terms.possible(
                         occurrence.when &
                         (isLater(occurrence.round) ? run->history.mainPath : Cond::of(true)))))
        continue;
      const auto [entry, isNew] = groupOf.try_emplace(key, runs.groups.size());
      if (isNew) runs.groups.emplace_back();
      for (PathId path = occurrence.path; isNew && path != 0;
           path = runs.workspace.paths[path].parent)
        ++runs.eventsBelow[path];
      (counted ? runs.groups[entry->second].count : runs.groups[entry->second].survey)
          .push_back(&occurrence);
    }
  }
}

void nameAllocation(EntryRuns& runs, const Group& group, Event& event) {
  const Run& run = group.survey.empty() ? runs.count : runs.survey;
  const Block& block = run.history.blocks[group.first().block];
  event.variable = block.variable;
  event.userFrame =
      std::max<size_t>(framesOf(runs.program, runs.workspace.paths, block.userSite).size(), 1) - 1;
  const Cond main = run.history.mainPath & group.first().succeeded;
  if (!block.keptByGlobal.excludes(main))
    event.keptBy = "global";
  else if (!block.keptByCaller.excludes(main))
    event.keptBy = "caller";
  else if (!run.writes.escaped(block.object).excludes(main))
    event.keptBy = "unseen code";
}

/// The last frame that is not in a small function around the call itself, such as `stream.sync()`.
unsigned callersFrame(const EntryRuns& runs, PathId path, size_t frames) {
  constexpr uint32_t kWrapperLines = 10;
  size_t index = frames - 1;
  for (; index > 0 && path != 0; path = runs.workspace.paths[path].parent) {
    const Paths::Site& site = runs.workspace.paths[path];
    if (runs.program.node(site.node).at.file == 0) continue;
    const ir::Function& holder = runs.program.function(site.holder);
    // A small free function that makes several CUDA calls is doing a job of its own.
    if (!holder.hasThis && runs.eventsBelow.lookup(site.parent) > 1) break;
    if (holder.endLine - holder.at.line >= kWrapperLines ||
        llvm::StringRef(runs.program.text(holder.name)).ends_with("lambda"))
      break;
    --index;
  }
  return index;
}

Event describe(EntryRuns& runs, const Group& group, Conditions& conditions) {
  const Occurrence& first = group.first();
  Event event{.op = opOf(first.action).value_or(Op::Alloc),
              .api = first.name().str(),
              .variable = first.variable,
              .entry = runs.name,
              .program = runs.programName,
              .path = framesOf(runs.program, runs.workspace.paths, first.path)};
  if (event.path.empty()) event.path.push_back({runs.site(first.path), runs.name});
  event.space = changesMemory(first.action) ? first.api->space : Space::None;
  event.blocking = first.api->blocks;
  event.stream = first.streamName;
  event.userFrame = callersFrame(runs, first.path, event.path.size());
  if (first.action == Action::Alloc) nameAllocation(runs, group, event);
  if (event.op == Op::Copy) describeCopy(runs, group, event);
  if (event.userFrame + 1 < event.path.size())
    event.wrapper = event.path[event.userFrame + 1].function;
  for (PathId path = first.path; path != 0; path = runs.workspace.paths[path].parent)
    event.scopeEnd |= runs.program.node(runs.workspace.paths[path].node).has(ir::kScopeEnd);

  const History& history = runs.survey.history;
  const auto usual = llvm::find_if(
      group.survey, [&](const Occurrence* one) { return !one->when.excludes(history.mainPath); });
  event.errorPath =
      usual == group.survey.end() && llvm::all_of(group.count, [&](const Occurrence* one) {
        return chanceOf(runs.count, *one) == Chance::Never;
      });
  if (usual != group.survey.end()) {
    event.condition = conditions.conditionOf(**usual);
    event.countExpr = conditions.turnsOf(**usual);
    event.inLoop = !event.countExpr.empty();
  }
  describeSize(runs, group, event);
  countEvent(runs, group, event);
  // The values of names belong to the branches that the scenario takes.
  if (group.count.empty())
    for (Definition& definition : event.size.where) definition.value.clear();
  return event;
}

void addRequests(EntryRuns& runs, Conditions& conditions, Map& map) {
  llvm::MapVector<PathId, Group> groups;
  for (const Run* run : {&runs.survey, &runs.count})
    for (const Occurrence& one : run->history.occurrences)
      if (one.action == Action::Request && run->terms.possible(one.when))
        (run == &runs.count ? groups[one.path].count : groups[one.path].survey).push_back(&one);
  for (const Group& group : llvm::make_second_range(groups)) {
    Event& request = map.requests.emplace_back(describe(runs, group, conditions));
    request.id = "request-" + std::to_string(map.requests.size());
    request.space = group.first().api->space;
    request.hoistable = false;
  }
}

void warnIfNegative(EntryRuns& runs, const Event& event, Map& map) {
  if (event.size.bytes.value_or(0) <= kLong.max() || event.count == 0) return;
  const Location& at = event.userLine().at;
  const std::string inputs =
      event.size.inputs.empty() ? "" : "; check " + llvm::join(event.size.inputs, ", ");
  const std::string warning = "with these inputs, the size at " + at.file + ":" +
                              std::to_string(at.line) + " is negative (" +
                              toString(kLong.wrap(*event.size.bytes)) + ")" + inputs;
  if (runs.count.history.finished && !llvm::is_contained(map.warnings, warning))
    map.warnings.push_back(warning);
}

bool dependsOnlyOnTurns(Terms& terms, const Occurrence& occurrence) {
  Terms::SymbolSet symbols;
  terms.collectSymbols(occurrence.when, symbols);
  if (occurrence.size != nullptr) terms.collectSymbols(occurrence.size, symbols);
  return llvm::all_of(symbols, [&](SymbolId id) { return isFromLoop(terms.symbolAt(id).source); });
}

void warnIfTooLong(EntryRuns& runs, const Group& group, Map& map) {
  const Event& event = map.events[group.event];
  if (event.count && (event.totalBytes || group.first().size == nullptr)) return;
  const History& history = runs.count.history;
  for (const Occurrence* one : group.count)
    for (TurnId id = one->turn; id != 0; id = history.turns[id].parent) {
      if (!history.turns[id].tooLong) continue;
      if (!dependsOnlyOnTurns(runs.count.terms, *one)) return;
      // A loop that empties a container frees it all, however many turns that takes.
      if (event.op == Op::Free && history.turns[id].times == nullptr &&
          chanceOf(runs.count, one->when) == Chance::Always)
        continue;
      const Location at = runs.site(history.turns[id].path);
      const std::string warning =
          "the loop at " + at.file + ":" + std::to_string(at.line) +
          " is too long to run, and its turns differ, so its totals are not known";
      if (!llvm::is_contained(map.warnings, warning)) map.warnings.push_back(warning);
      return;
    }
}

/// What the gate compares.
void addTimes(const Group& group, Frequencies& frequencies, LockAnalysis& locks,
              const EntryRuns& runs, Event& event) {
  const bool allocates = event.op == Op::Alloc || event.op == Op::Pin;
  if (!allocates &&
      (event.locks.empty() || (event.op != Op::Sync && event.hostMemory != HostMemory::Pageable)))
    return;
  const llvm::SmallVector<const Moment*> moments(group.survey.begin(), group.survey.end());
  const auto sizes = llvm::to_vector(llvm::map_range(group.survey, std::mem_fn(&Occurrence::size)));
  event.times = frequencies.of(moments, {}, sizes);
  if (allocates) event.size.formulas = frequencies.sizesOf(group.survey);
  for (LockState& lock : event.locks)
    if (lock.held == Held::Sometimes &&
        std::ranges::count(runs.callerLocks, lock.acquired, &LockState::acquired) == 0)
      lock.times = frequencies.of(moments, locks.pathsInside(lock, moments), sizes);
}

/// An id is made of names alone, with a number to tell apart the events that share them all.
void assignIds(EntryRuns& runs, Map& map) {
  llvm::StringMap<unsigned> uses;
  for (const Group& group : runs.groups) {
    Event& event = map.events[group.event];
    std::string key = event.program + ' ' + event.entry + ' ' + event.api + ' ' + event.variable;
    for (const Frame& frame : event.path) key += ' ' + frame.function;
    key += ' ' + std::to_string(uses[key]++);
    // Two static functions of one name may both be entries.
    key += ' ' + std::to_string(llvm::count_if(map.entries, [&](const Entry& one) {
             return one.name == runs.name && one.program == runs.programName;
           }));
    event.id = llvm::utohexstr(llvm::xxh3_64bits(key) >> 16U, true, 12);
  }
}

}  // namespace

void addEvents(EntryRuns& runs, StaticEvents& statics, Map& map) {
  groupOccurrences(runs, statics);
  Conditions conditions(runs);
  LockAnalysis surveyLocks(runs, runs.survey);
  LockAnalysis countLocks(runs, runs.count);
  Frequencies frequencies(runs, map);
  for (Group& group : runs.groups) {
    group.event = map.events.size();
    Event& event = map.events.emplace_back(describe(runs, group, conditions));
    const std::vector<const Occurrence*>& seen = group.survey.empty() ? group.count : group.survey;
    event.locks = (group.survey.empty() ? countLocks : surveyLocks)
                      .locksOf(llvm::SmallVector<const Moment*>(seen.begin(), seen.end()));
    addTimes(group, frequencies, surveyLocks, runs, event);
    warnIfNegative(runs, event, map);
    warnIfTooLong(runs, group, map);
    for (const auto* occurrences : {&group.survey, &group.count})
      for (const Occurrence* occurrence : *occurrences) runs.eventOf[occurrence] = group.event;
    if (runs.entry == kNoFunction)
      statics[{group.first().path, group.first().name(), group.first().action}] = group.event;
  }
  assignIds(runs, map);
  addRequests(runs, conditions, map);
  linkReleases(runs, map);
  findNeedlessSyncs(runs, map);
  addUses(runs, map);
  findSideBySide(runs, map);

  addGaps(runs, frequencies, map);
  runs.success = frequencies.success();
  addApproximations(runs, map);
}

}  // namespace vramscope
