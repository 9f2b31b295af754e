// Groups occurrences into events, and fills in what needs no analysis of its own.

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/xxhash.h>

#include "analyzer/mapping/entry_runs.h"

namespace vramscope {
namespace {

void groupOccurrences(EntryRuns& runs, const StaticEvents& statics) {
  std::map<std::pair<PathId, llvm::StringRef>, size_t> groupOf;
  for (Machine* machine : {&runs.survey, &runs.count}) {
    for (const Occurrence& occurrence : machine->history().occurrences) {
      if (!occurrence.isListed()) continue;
      const std::pair key{occurrence.path, occurrence.name()};
      if (const auto known = statics.find(key); known != statics.end()) {
        runs.eventOf[&occurrence] = known->second;
        continue;
      }
      const bool counted = machine == &runs.count;
      if (!groupOf.contains(key) &&
          (counted ? chanceOf(*machine, occurrence.when) == Chance::Never
                   : !machine->terms().possible(occurrence.when & (occurrence.round > Round::First
                                                                       ? machine->history().mainPath
                                                                       : Cond::of(true)))))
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

/// Whether an object's pages are registered at the time of an occurrence.
bool isRegistered(Machine& machine, ObjectId object, const Occurrence& at, Cond when) {
  if (!machine.memory()[object].registered) return false;
  Cond pinned;
  for (const Occurrence& earlier : machine.history().occurrences) {
    if (earlier.time >= at.time) break;
    if (earlier.action != Action::Pin && earlier.action != Action::Unpin) continue;
    for (const Case& target : targetsOf(machine, earlier.pointer, earlier.succeeded))
      if (target.value->object == object)
        pinned = earlier.action == Action::Pin ? pinned | target.when : pinned & ~target.when;
  }
  return when.implies(pinned);
}

enum class Side : uint8_t { Device, Pinned, Pageable, Unknown };

std::set<Side> sidesOf(Machine& machine, const Occurrence& copy, Value pointer) {
  std::set<Side> sides;
  const Cond main = copy.when & machine.history().mainPath;
  for (const Case& target : targetsOf(machine, pointer, main.isFalse() ? copy.when : main)) {
    const Object& object = machine.memory()[target.value->object];
    if (object.space == Space::Device)
      sides.insert(Side::Device);
    else if (object.space != Space::None ||
             isRegistered(machine, target.value->object, copy, target.when))
      sides.insert(Side::Pinned);
    else
      sides.insert(object.storage == Storage::External ? Side::Unknown : Side::Pageable);
  }
  return sides;
}

void describeCopy(EntryRuns& runs, const Group& group, Event& event) {
  // Where the scenario decides which memory is copied, its answer is the sharper one.
  const bool counted = !group.count.empty();
  Machine& machine = counted ? runs.count : runs.survey;
  std::set<Side> to;
  std::set<Side> from;
  for (const Occurrence* copy :
       llvm::ArrayRef(counted ? group.count : group.survey).take_front(64)) {
    to.merge(sidesOf(machine, *copy, copy->pointer));
    from.merge(sidesOf(machine, *copy, copy->from));
  }
  auto only = [](const std::set<Side>& sides) {
    return sides.size() == 1 ? *sides.begin() : Side::Unknown;
  };
  event.direction = (counted ? group.count : group.survey).front()->direction;
  if (event.direction == Direction::Unknown && only(to) != Side::Unknown &&
      only(from) != Side::Unknown) {
    const bool up = only(to) == Side::Device;
    event.direction = only(from) == Side::Device
                          ? (up ? Direction::DeviceToDevice : Direction::DeviceToHost)
                          : (up ? Direction::HostToDevice : Direction::HostToHost);
  }
  if (event.direction == Direction::DeviceToDevice) {
    event.blocking = false;
    return;
  }
  const Side host = only(event.direction == Direction::DeviceToHost ? to : from);
  event.hostMemory = host == Side::Pinned     ? HostMemory::Pinned
                     : host == Side::Pageable ? HostMemory::Pageable
                                              : HostMemory::Unknown;
}

void nameAllocation(EntryRuns& runs, const Group& group, Event& event) {
  Machine& machine = group.survey.empty() ? runs.count : runs.survey;
  const Block& block = machine.history().blocks[group.first().block];
  event.variable = block.variable;
  event.userFrame =
      std::max<size_t>(framesOf(runs.program, runs.workspace.paths, block.userSite).size(), 1) - 1;
  const Cond main = machine.history().mainPath & group.first().succeeded;
  if (!block.keptByGlobal.excludes(main))
    event.keptBy = "global";
  else if (!block.keptByCaller.excludes(main))
    event.keptBy = "caller";
  else if (!block.escaped.excludes(main))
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
  Event event{.op = static_cast<Op>(first.action),
              .api = first.name().str(),
              .variable = first.variable,
              .entry = runs.name,
              .program = runs.programName,
              .path = framesOf(runs.program, runs.workspace.paths, first.path)};
  if (event.path.empty()) event.path.push_back({runs.site(first.path), runs.name});
  event.space = first.action <= Action::Unpin ? first.api->space : Space::None;
  event.blocking = first.api->blocks;
  event.stream = first.streamName;
  event.userFrame = callersFrame(runs, first.path, event.path.size());
  if (event.op == Op::Alloc) nameAllocation(runs, group, event);
  if (event.op == Op::Copy) describeCopy(runs, group, event);
  if (event.userFrame + 1 < event.path.size())
    event.wrapper = event.path[event.userFrame + 1].function;
  for (PathId path = first.path; path != 0; path = runs.workspace.paths[path].parent)
    event.scopeEnd |= runs.program.node(runs.workspace.paths[path].node).has(ir::kScopeEnd);

  const History& history = runs.survey.history();
  const auto usual = llvm::find_if(
      group.survey, [&](const Occurrence* one) { return !one->when.excludes(history.mainPath); });
  event.errorPath = !group.survey.empty() && usual == group.survey.end() && group.count.empty();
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

void warnIfNegative(EntryRuns& runs, const Event& event, Map& map) {
  if (event.size.bytes.value_or(0) <= kLong.max() || event.count == 0) return;
  const Location& at = event.userLine().at;
  const std::string inputs =
      event.size.inputs.empty() ? "" : "; check " + llvm::join(event.size.inputs, ", ");
  const std::string warning = "with these inputs, the size at " + at.file + ":" +
                              std::to_string(at.line) + " is negative (" +
                              toString(kLong.wrap(*event.size.bytes)) + ")" + inputs;
  if (runs.count.history().finished && !llvm::is_contained(map.warnings, warning))
    map.warnings.push_back(warning);
}

/// Ties each release to what it releases, and gives it that name.
void linkReleases(EntryRuns& runs, Map& map) {
  Machine& machine = runs.survey;
  llvm::DenseMap<ObjectId, llvm::SmallSetVector<size_t, 2>> acquired;
  for (const Occurrence& occurrence : machine.history().occurrences) {
    const auto known = runs.eventOf.find(&occurrence);
    if (known == runs.eventOf.end() || occurrence.action > Action::Unpin) continue;
    Event& event = map.events[known->second];
    for (const Case& target : targetsOf(machine, occurrence.pointer, occurrence.when)) {
      if (occurrence.action == Action::Alloc || occurrence.action == Action::Pin) {
        acquired[target.value->object].insert(known->second);
        continue;
      }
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
  for (Group& group : runs.groups) {
    group.event = map.events.size();
    Event& event = map.events.emplace_back(describe(runs, group, conditions));
    const std::vector<const Occurrence*>& seen = group.survey.empty() ? group.count : group.survey;
    event.locks = (group.survey.empty() ? countLocks : surveyLocks)
                      .locksOf(llvm::SmallVector<const Moment*>(seen.begin(), seen.end()));
    warnIfNegative(runs, event, map);
    for (const auto* occurrences : {&group.survey, &group.count})
      for (const Occurrence* occurrence : *occurrences) runs.eventOf[occurrence] = group.event;
    if (runs.entry == kNoFunction)
      statics[{group.first().path, group.first().name()}] = group.event;
  }
  assignIds(runs, map);
  linkReleases(runs, map);

  for (const Unread& unread : runs.survey.history().unread) {
    if (unread.round == Round::StaticInit && runs.entry != kNoFunction) continue;
    map.coverage.gaps.push_back({unread.kind, runs.site(unread.path), unread.subject,
                                 unread.message, runs.name, surveyLocks.locksOf({&unread})});
  }
  if (runs.survey.history().finished && !runs.count.history().finished) {
    const Unread& stop = runs.count.history().unread.back();
    map.warnings.push_back("the counts of " + runs.name + " are not known: " + stop.message);
  }
}

}  // namespace vramscope
