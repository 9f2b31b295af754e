// Which locks an event is inside: those that its thread holds, and those that the starter of its
// thread holds from the start to the join.

#include <llvm/ADT/StringExtras.h>

#include "analyzer/mapping/entry_runs.h"

namespace vramscope {
namespace {

std::string shortPlace(const Location& at) {
  return at.file.substr(at.file.rfind('/') + 1) + ":" + std::to_string(at.line);
}

bool isOver(const Hold& hold, uint32_t time) {
  return hold.open.isFalse() && !hold.releases.empty() && hold.releases.back().time < time;
}

}  // namespace

LockState identify(const Run& run, const Hold& hold) {
  LockState lock{hold.name, hold.mutexName};
  const bool isMember = llvm::StringRef(hold.mutexName).find_first_of(".>") != std::string::npos;
  for (const Value address : run.terms.addressesIn(hold.mutex)) {
    const Object& object = run.memory[address->object];
    lock.local |= object.storage == Storage::Local || object.perThread ||
                  (object.storage == Storage::Heap && !object.dead.isFalse());
    // The caller has one object of each class, whatever each entry calls it.
    const bool byClass = object.storage == Storage::External && object.typeKey != 0 &&
                         (isMember || object.name == "this");
    const std::string owner = byClass ? llvm::utohexstr(object.typeKey) : object.name;
    if (!owner.empty())
      lock.object = std::max(lock.object, owner + '+' + toString(Wide{address->value}));
  }
  return lock;
}

const std::vector<LockAnalysis::Cover>& LockAnalysis::inheritedBy(ThreadId id) {
  if (const auto known = inherited_.find(id); known != inherited_.end() || id == 0)
    return inherited_[id];
  const Thread& thread = history_.threads[id];
  Cond joined;
  for (const Moment& join : thread.joins) joined |= join.when;
  // One loop starts threads and another joins them. Which turn joins which is not known, but a
  // thread that nothing joined would end the process.
  const bool swept = thread.start.turn != 0 &&
                     llvm::any_of(thread.joins, [](const Moment& join) { return join.turn != 0; });
  if (swept) joined = Cond::of(true);

  std::vector<Cover> covers;
  for (const Cover& outer : inheritedBy(thread.start.thread))
    covers.push_back(
        {outer.hold, outer.always & joined, outer.sometimes, outer.through, outer.outlives});
  for (const Hold& hold : history_.holds) {
    if (hold.thread != thread.start.thread || hold.call != thread.start.call ||
        isOver(hold, thread.start.time))
      continue;
    Cond throughout;
    Cond overBefore;
    Cond outlives;
    for (const Moment& join : thread.joins) {
      throughout |= join.when & hold.heldAt(join.time);
      outlives |= join.when & ~hold.heldAt(join.time);
      if (join.time < hold.time) overBefore |= join.when;
    }
    if (swept && !throughout.isFalse()) throughout = ~outlives;
    if (swept && thread.joins.back().time < hold.time) overBefore = Cond::of(true);
    const Cond atStart = hold.heldAt(thread.start.time);
    const Cond overlaps = hold.time < thread.start.time ? atStart : hold.when & ~overBefore;
    covers.push_back({&hold, atStart & throughout,
                      hold.signalling ? atStart & throughout : overlaps, id,
                      hold.signalling ? Cond() : overlaps & (outlives | ~joined)});
  }
  return inherited_[id] = std::move(covers);
}

std::vector<LockAnalysis::Cover> LockAnalysis::coversOf(const Moment& moment) {
  std::vector<Cover> covers = inheritedBy(moment.thread);
  for (const Hold& hold : history_.holds) {
    if (hold.time > moment.time) break;
    if (hold.thread != moment.thread || hold.call != moment.call || isOver(hold, moment.time))
      continue;
    const Cond held = hold.heldAt(moment.time);
    covers.push_back({&hold, held, held});
  }
  return covers;
}

const std::string& LockAnalysis::mutexOf(const Hold& hold) {
  const Hold*& first = firstHolds_[&hold];
  if (first == nullptr)
    first = &*llvm::find_if(history_.holds, [&](const Hold& other) {
      const auto isPlain = [](Value one) {
        return one->form == Form::Address && one->a == nullptr;
      };
      if (isPlain(other.mutex) && isPlain(hold.mutex) && other.mutex->object == hold.mutex->object)
        return other.mutex->value == hold.mutex->value;
      return &other == &hold || (other.mutex->points && hold.mutex->points &&
                                 !terms_.equal(other.mutex, hold.mutex).excludes(hold.when));
    });
  return first->mutexName;
}

std::vector<LockState> LockAnalysis::locksOf(llvm::ArrayRef<const Moment*> moments) {
  const bool usual = llvm::any_of(
      moments, [&](const Moment* one) { return !one->when.excludes(history_.mainPath); });
  struct Tally {
    Cover cover;
    size_t always = 0;
  };
  std::vector<Tally> tallies;
  size_t considered = 0;
  for (const Moment* moment : moments) {
    const Cond when = usual ? moment->when & history_.mainPath : moment->when;
    if (when.isFalse()) continue;
    ++considered;
    llvm::SmallDenseMap<size_t, Cond> covered;
    for (const Cover& cover : coversOf(*moment)) {
      if (when.excludes(cover.sometimes)) continue;
      // One guard may hold two mutexes, and two guards may have one name.
      auto tally = llvm::find_if(tallies, [&](const Tally& one) {
        return one.cover.hold->name == cover.hold->name &&
               mutexOf(*one.cover.hold) == mutexOf(*cover.hold) &&
               (one.cover.hold->mutex == cover.hold->mutex ||
                identify(run_, *one.cover.hold).object == identify(run_, *cover.hold).object);
      });
      if (tally == tallies.end()) tally = tallies.insert(tally, {cover});
      covered[tally - tallies.begin()] |= cover.always;
    }
    for (const auto& [index, always] : covered)
      if (when.implies(always) || !terms_.possible(when & ~always)) ++tallies[index].always;
  }
  std::vector<LockState> locks;
  for (const Tally& tally : tallies) {
    const Hold& hold = *tally.cover.hold;
    const Held held = tally.always == considered ? Held::Always : Held::Sometimes;
    LockState& lock = locks.emplace_back(identify(run_, hold));
    lock.mutex = mutexOf(hold);
    lock.held = held;
    lock.acquired = runs_.site(hold.site);
    lock.reason = reasonFor(tally.cover, held);
    lock.outlived = held == Held::Sometimes && !tally.cover.outlives.excludes(history_.mainPath);
  }
  if (llvm::any_of(moments, [](const Moment* one) { return one->round != Round::StaticInit; }))
    llvm::append_range(locks, runs_.callerLocks);
  return locks;
}

std::vector<Cond> LockAnalysis::pathsInside(const LockState& lock,
                                            llvm::ArrayRef<const Moment*> moments) {
  std::vector<Cond> paths;
  for (const Moment* moment : moments) {
    Cond held;
    for (const Cover& cover : coversOf(*moment))
      if (cover.hold->name == lock.name && mutexOf(*cover.hold) == lock.mutex)
        held |= cover.sometimes;
    paths.push_back(moment->when & held);
  }
  return paths;
}

std::string LockAnalysis::reasonFor(const Cover& cover, Held held) const {
  const std::string taken =
      cover.hold->name + ", taken at " + shortPlace(runs_.site(cover.hold->site));
  if (cover.through == 0)
    return held == Held::Always ? "its thread holds " + taken
                                : "on some paths, its thread holds " + taken;
  const Thread& thread = history_.threads[cover.through];
  const std::string started =
      std::string(thread.isJob ? "its task is queued at " : "its thread is started at ") +
      shortPlace(runs_.site(thread.start.path));
  if (held == Held::Sometimes || thread.joins.empty())
    return started + " and may be running while the starter holds " + taken;
  return started + (thread.isJob ? " and awaited at " : " and joined at ") +
         shortPlace(runs_.site(thread.joins.front().path)) + " while the starter holds " + taken;
}

}  // namespace vramscope
