#include "rules/gate/counts.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

#include <span>

namespace vramscope::gate {
namespace {

/// The part of an event's path from its first call at or below `start`; empty when it has none.
std::span<const Frame> pathFrom(const Event& event, const Location& start) {
  std::span<const Frame> part;
  for (const auto& [index, frame] : llvm::enumerate(event.path))
    if (frame.at.file == start.file && frame.at.line >= start.line &&
        (part.empty() || frame.at.line < part.front().at.line))
      part = std::span(event.path).subspan(index);
  return part;
}

/// Whether both paths pass `start` and are the same from there on.
bool sameFrom(const Event& a, const Event& b, const Location& start) {
  const std::span<const Frame> part = pathFrom(a, start);
  return !part.empty() && a.op == b.op &&
         std::ranges::equal(part, pathFrom(b, start), {}, &Frame::at, &Frame::at);
}

/// The function that holds the static or once flag of Event::once; empty when there is none.
Location holderOfOnce(const Event& event) {
  const auto [file, line] = llvm::StringRef(event.once).split('@').second.rsplit(':');
  Location place{file.str()};
  return line.getAsInteger(10, place.line) ? Location() : place;
}

unsigned slownessOf(const Event& event) {
  if (event.space == Space::Pinned) return 3;
  if (event.space == Space::Managed) return 2;
  return event.op == Op::Alloc && !event.pooled && !event.api.ends_with("Async") ? 1 : 0;
}

unsigned recurrenceOf(const Event& event) {
  constexpr unsigned kEmptied = static_cast<unsigned>(OnceFor::Key) + 1;
  if (event.phase == Phase::PerCall) return kEmptied + 1;
  if (!event.emptiedBy.empty()) return kEmptied;
  return event.onceFor.empty() ? 0 : static_cast<unsigned>(event.onceFor.back());
}

/// Allocations and pinnings are counted together.
Op sortOf(const Event& event) { return isAllocation(event) ? Op::Alloc : event.op; }

class Search {
 public:
  Search(const Comparison& comparison, const NewComments* comments)
      : comparison_(comparison), locks_(comparison.locks), comments_(comments) {
    for (const Event& event : comparison.base.events)
      if (isWatched(comparison, event)) base_[{event.program, event.entry}].push_back(&event);
  }

  Excesses run() {
    using Sum = std::tuple<EntryKey, Op, std::string>;
    std::map<Sum, std::vector<std::pair<const Match*, const LockState*>>> sums;
    for (const Match& match : comparison_.matching.matches) {
      const Event& event = *match.after;
      if (!isWatched(comparison_, event)) continue;
      const EntryKey entry{event.program, event.entry};
      for (const LockState& lock : event.locks)
        if (locks_.isGuarded(lock) && !isExempt(match, lock))
          sums[{entry, sortOf(event), identityOf(lock)}].emplace_back(&match, &lock);
      if (comparison_.limits(Limit::NewPerCall) && isAllocation(event) &&
          event.phase == Phase::PerCall)
        perCall_[entry].emplace_back(&match, nullptr);
    }
    for (const auto& [sum, members] : sums) compare(std::get<EntryKey>(sum), members);
    for (const auto& [entry, members] : perCall_) compare(entry, members);
    return std::move(found_);
  }

 private:
  using Members = std::vector<std::pair<const Match*, const LockState*>>;

  bool isExempt(const Match& match, const LockState& lock) const {
    if (match.before == nullptr)
      return isOtherRouteToStatic(comparison_, *match.after, &Match::after) ||
             isOldSectionFromNewEntry(comparison_, *match.after, lock);
    return isHoisted(*match.before, *match.after) && locks_.unchanged(*match.before, *match.after);
  }

  /// The mutexes of the base that the one around `members` was.
  std::set<std::string> formerMutexes(const Members& members) const {
    std::set<std::string> former;
    for (const LockState& old : locks_.base().all())
      if (isSameMutex(old, *members.front().second)) former.insert(identityOf(old));
    for (const auto& [match, lock] : members)
      for (const LockPair& pair : match->before != nullptr
                                      ? locks_.pair(*match->before, *match->after)
                                      : std::vector<LockPair>())
        if (pair.after == lock && pair.before != nullptr) former.insert(identityOf(*pair.before));
    return former;
  }

  /// An old per-call allocation is no new one, and makes up for none in another function. It counts
  /// if its loops read differently, or if its condition is gone.
  static void leaveOutOld(const Members& members, llvm::DenseSet<const Event*>& leftOut) {
    std::set<std::string> changed;
    for (const auto& [match, lock] : members)
      if (match->before == nullptr) changed.insert(match->after->userLine().function);
    for (const auto& [match, lock] : members)
      if (const auto [before, after] = *match;
          before != nullptr && before->phase == Phase::PerCall &&
          !changed.contains(after->userLine().function) && before->countExpr == after->countExpr &&
          !(after->condition.empty() && !before->condition.empty()))
        leftOut.insert_range(std::array{before, after});
  }

  void compare(const EntryKey& entry, const Members& members) {
    const bool isLocked = members.front().second != nullptr;
    const std::set<std::string> mutexes =
        isLocked ? formerMutexes(members) : std::set<std::string>();
    const EntryKey former = comparison_.matching.formerEntry(entry);
    llvm::DenseSet<const Event*> leftOut;
    for (const auto& [match, lock] : members)
      if (comments_ != nullptr && !comments_->reasonFor(*match->after).empty())
        leftOut.insert_range(std::array{match->before, match->after});
    // What every call did and is now done once cannot be worse, however the cache is filled.
    // What the scenario shows to stop was only not proven to.
    for (const auto& [match, lock] : members)
      if (match->before != nullptr && match->before->phase == Phase::PerCall &&
          match->before->steadyCount != 0U && match->after->phase == Phase::FirstUse &&
          locks_.unchanged(*match->before, *match->after) &&
          slownessOf(*match->after) <= slownessOf(*match->before))
        leftOut.insert_range(std::array{match->before, match->after});
    if (!isLocked) leaveOutOld(members, leftOut);

    BySide<std::vector<Item>> items;
    llvm::DenseMap<const Event*, size_t> indexes;
    for (const Event* event : base_[former]) {
      const auto lock = llvm::find_if(
          event->locks, [&](const LockState& one) { return mutexes.contains(identityOf(one)); });
      if (sortOf(*event) != sortOf(*members.front().first->after) || leftOut.contains(event) ||
          (isLocked ? lock == event->locks.end() : event->phase != Phase::PerCall) ||
          (comparison_.matching.isRemoved(*event) &&
           isOtherRouteToStatic(comparison_, *event, &Match::before)))
        continue;
      indexes[event] = items[kBase].size();
      items[kBase].push_back(itemOf(*event, isLocked ? &*lock : nullptr));
    }
    Members counted;
    for (const auto& [match, lock] : members) {
      if (leftOut.contains(match->after)) continue;
      counted.emplace_back(match, lock);
      Item& item = items[kHead].emplace_back(itemOf(*match->after, lock));
      if (const auto twin = indexes.find(match->before); twin != indexes.end())
        item.twin = twin->second;
    }
    comparison_.prover.setEntries(findEntry(comparison_.base, former),
                                  findEntry(comparison_.head, entry));
    std::vector<std::optional<Growth>> growths = comparison_.prover.findGrowth(items);
    // The base has more than its events show, so their number is no example.
    if (llvm::any_of(comparison_.base.coverage.gaps, [&](const Gap& gap) {
          return gap.kind == GapKind::Budget && gap.entry == former.second && !gap.behind.empty();
        }))
      for (std::optional<Growth>& growth : growths)
        if (growth) growth = Growth{.obstacle = "calls of the base that were not followed"};
    for (const auto [member, growth] : llvm::zip(counted, growths))
      if (growth) found_.try_emplace(member.first->after, Excess{*growth, member.second});
  }

  const Comparison& comparison_;
  const Locks& locks_;
  const NewComments* comments_;
  std::map<EntryKey, std::vector<const Event*>> base_;
  std::map<EntryKey, Members> perCall_;
  Excesses found_;
};

}  // namespace

Item itemOf(const Event& event, const LockState* lock) {
  const bool isSometimes = lock != nullptr && lock->held == Held::Sometimes;
  Item item{.times = lock != nullptr && !lock->times.empty() ? lock->times : event.times,
            .condition = event.condition,
            .turns = event.inLoop && event.countExpr.empty() ? "turns" : event.countExpr,
            .slowness = slownessOf(event),
            .recurrence = recurrenceOf(event)};
  if (isSometimes)
    item.condition += (item.condition.empty() ? "" : " && ") + lock->name + " is held";
  // Which route meets a static first says nothing of how often it is initialised.
  if (event.once.empty() && !isSometimes) item.count = event.count;
  return item;
}

bool isWatched(const Comparison& comparison, const Event& event) {
  if (event.op == Op::Sync) return comparison.limits(Limit::NewSync);
  if (event.op == Op::Copy)
    return event.hostMemory == HostMemory::Pageable && comparison.limits(Limit::NewPageableCopy);
  return isAllocation(event);
}

bool isOtherRouteToStatic(const Comparison& comparison, const Event& event,
                          const Event* Match::* side) {
  if (event.once.empty() || event.phase == Phase::PerCall) return false;
  const Location holder = holderOfOnce(event);
  return llvm::any_of(comparison.matching.matches, [&](const Match& match) {
    if (match.before == nullptr) return false;
    const Event& kept = *(match.*side);
    return kept.once == event.once && comparison.locks.firstGuarded(kept.locks) != nullptr &&
           sameFormula(kept.size, event.size) && sameFrom(event, kept, holder);
  });
}

bool isOldSectionFromNewEntry(const Comparison& comparison, const Event& event,
                              const LockState& lock) {
  const EntryKey entry{event.program, event.entry};
  return findEntry(comparison.base, comparison.matching.formerEntry(entry)) == nullptr &&
         llvm::any_of(comparison.matching.matches, [&](const Match& match) {
           return match.before != nullptr && sameFrom(event, *match.after, lock.acquired);
         });
}

Excesses findExcesses(const Comparison& comparison, const NewComments* comments) {
  return Search(comparison, comments).run();
}

}  // namespace vramscope::gate
