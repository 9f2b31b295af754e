// The timeline of the counting run, and the most memory that is live on it.

#include <llvm/Support/MathExtras.h>

#include "analyzer/mapping/entry_runs.h"

namespace vramscope {
namespace {

constexpr size_t kMaxTimelineBlocks = 400;
/// Pinned memory is tallied as one more card.
constexpr int kHost = -1;

/// A set of live blocks.
struct Usage {
  uint64_t bytes = 0;  ///< At least.
  std::map<size_t, int> events;
  std::set<const Occurrence*> open;  ///< Those whose size, number or life is not known.

  void add(const Usage& other) {
    bytes = llvm::SaturatingAdd(bytes, other.bytes);
    for (const auto& [event, count] : other.events) events[event] += count;
    open.insert(other.open.begin(), other.open.end());
  }
};
using Cards = std::map<int, Usage>;

/// The highest usage within a stretch of time.
struct Watch {
  Cards highest;
  std::map<int, std::set<const Occurrence*>> open;
  std::map<int, std::vector<Value>> mutexes;  ///< Held at the highest.

  void see(int card, const Usage& usage, const std::vector<Value>& held) {
    open[card].insert(usage.open.begin(), usage.open.end());
    Usage& best = highest[card];
    if (std::pair(usage.bytes, usage.open.size()) <= std::pair(best.bytes, best.open.size()))
      return;
    best = usage;
    mutexes[card] = held;
  }
};

struct Live {
  const Occurrence* made;
  int card;
  uint64_t bytes;
  Cond exists;
  size_t lifetime;
  Amount copies = 1;  ///< The blocks that it stands for.
};

/// What a thread whose body has been walked may still be using, on top of what it leaves.
struct Running {
  ThreadId thread;
  int card;
  Usage extra;
  std::vector<Value> mutexes;
};

class Walk {
 public:
  Walk(EntryRuns& runs, Map& map)
      : runs_(runs), map_(map), count_(runs.count), history_(runs.count.history) {}

  Peaks run(Entry& entry) {
    schedule();
    for (const auto& [time, action] : agenda_) action();
    if (round_ != Round::Repeat) left_ = cards_;
    entry.firstCall = peaksOf(rounds_[0]);
    entry.steadyState = runs_.kind == EntryKind::Hot && round_ == Round::Repeat
                            ? peaksOf(rounds_[1])
                            : entry.firstCall;
    timeline_.steps = step_;
    for (LockSpan& span : timeline_.locks) span.end = span.end == 0 ? step_ : span.end;
    entry.timeline = std::move(timeline_);
    Watch left;
    for (const auto& [card, usage] : left_) left.see(card, usage, {});
    return peaksOf(left);
  }

  Peaks regionPeaks(PathId site, bool steady) {
    return peaksOf(regions_[site][steady && round_ == Round::Repeat ? 1 : 0]);
  }

 private:
  bool happens(const Moment& moment) { return chanceOf(count_, moment.when) != Chance::Never; }

  void schedule() {
    for (const Occurrence& occurrence : history_.occurrences) {
      if (occurrence.round == Round::Repeat && repeatAt_ == 0) repeatAt_ = occurrence.time;
      if (!changesMemory(occurrence.action) || !happens(occurrence)) continue;
      if (occurrence.action == Action::Free)
        for (const Case& target :
             targetsOf(count_, occurrence.pointer, occurrence.when & history_.mainPath))
          if (const Object& block = count_.memory[target.value->object];
              block.storage == Storage::Block && history_.inSummary(occurrence))
            frees_[history_.occurrences[history_.blocks[block.number].occurrence].path].push_back(
                &occurrence);
      plan(occurrence, [this, &occurrence] {
        acquires(occurrence.action) ? acquire(occurrence) : release(occurrence);
      });
    }
    for (const Hold& hold : history_.holds) {
      if (!happens(hold)) continue;
      plan(hold, [this, &hold] { enter(hold); });
      const auto last = llvm::find_if(llvm::reverse(hold.releases),
                                      [&](const Moment& one) { return happens(one); });
      if (last != hold.releases.rend()) plan(*last, [this, &hold] { leave(hold); });
    }
    for (ThreadId id = 1; id < history_.threads.size(); ++id) {
      const Thread& thread = history_.threads[id];
      if (!happens(thread.start) || thread.end == 0) continue;
      plan(thread.start, [this] { threads_.push_back({{}, running_.size()}); });
      agenda_.emplace(thread.end, [this, id] { finishThread(id); });
      for (const Moment& join : thread.joins)
        if (happens(join))
          plan(join, [this, id] {
            std::erase_if(running_, [&](const Running& one) { return one.thread == id; });
          });
    }
    if (repeatAt_ != 0) agenda_.emplace(repeatAt_, [this] { beginRound(Round::Repeat); });
  }

  void plan(const Moment& moment, std::function<void()> action) {
    agenda_.emplace(moment.time, [this, round = moment.round, action = std::move(action)] {
      beginRound(round);
      action();
    });
  }

  void beginRound(Round round) {
    if (std::exchange(round_, round) == Round::Repeat || round != Round::Repeat) return;
    left_ = cards_;
    held_.clear();
    running_.clear();
    for (const auto& [card, usage] : cards_) observe(card);
  }

  /// How many blocks an allocation in a summarised turn has live at once.
  Amount liveAtOnce(const Occurrence& made) {
    if (!history_.inSummary(made)) return 1;
    TurnId shared = 0;
    // It is freed within the turn, or the turn frees a predecessor.
    Cond freed;
    for (const Occurrence* release : frees_[made.path])
      for (TurnId id = made.turn; id != 0; id = history_.turns[id].parent)
        if (history_.isWithin(*release, id)) {
          shared = std::max(shared, id);
          if (history_.turns[id].summary)
            freed |= history_.turns[release->turn].entered & release->when;
        }
    // If only some turns free, how many blocks pile up between them is not known.
    if (!freed.isFalse() && count_.terms.possible(made.when & history_.mainPath & ~freed))
      return std::nullopt;
    for (TurnId id = made.turn; id != 0 && made.action == Action::Pin;
         id = history_.turns[id].parent)
      shared = std::max(shared, id);
    return timesOf(count_, made, shared);
  }

  void acquire(const Occurrence& made) {
    Value size = made.size;
    const Amount bytes = amountOf(count_, size, made.when);
    const int card = made.api->space == Space::Pinned ? kHost : history_.blocks[made.block].device;
    live_.push_back({&made, card, 0, made.when & history_.mainPath, timeline_.blocks.size()});
    const Amount copies = liveAtOnce(made);
    live_.back().copies = copies;
    const bool certain = chanceOf(count_, made.when) == Chance::Always;
    const uint64_t least = bytes.value_or(static_cast<uint64_t>(size->low));
    live_.back().bytes = certain ? llvm::SaturatingMultiply(least, copies.value_or(1)) : 0;
    Usage& usage = cards_[card];
    usage.bytes = llvm::SaturatingAdd(usage.bytes, live_.back().bytes);
    ++usage.events[runs_.eventOf.lookup(&made)];
    if (!certain || !bytes || !copies) usage.open.insert(&made);

    if (round_ != Round::Repeat && timeline_.blocks.size() < kMaxTimelineBlocks)
      timeline_.blocks.push_back(
          {map_.events[runs_.eventOf.lookup(&made)].id,
           bytes && copies ? Amount(llvm::SaturatingMultiply(*bytes, *copies)) : std::nullopt,
           step_++});
    else
      live_.back().lifetime = kMaxTimelineBlocks;
    timeline_.truncated |= round_ != Round::Repeat && live_.back().lifetime == kMaxTimelineBlocks;
    observe(card);
  }

  void release(const Occurrence& freed) {
    for (const Case& target : targetsOf(count_, freed.pointer, freed.when & history_.mainPath)) {
      const auto found = llvm::find_if(llvm::reverse(live_), [&](const Live& one) {
        if ((one.made->action == Action::Pin) != (freed.action == Action::Unpin)) return false;
        return llvm::any_of(
            targetsOf(count_, one.made->pointer, Cond::of(true)),
            [&](const Case& own) { return own.value->object == target.value->object; });
      });
      if (const Occurrence* made =
              found != live_.rend() ? found->made : madeEarlier(freed, target.value->object);
          made != nullptr && isOfSeries(freed, *made))
        releaseSome(made->path, made, timesWithout(freed, *made));
      else if (found != live_.rend())
        settle(*found, target.when);
      std::erase_if(live_, [](const Live& one) { return one.exists.isFalse(); });
    }
  }

  /// The allocation of a block that is no longer live itself.
  const Occurrence* madeEarlier(const Occurrence& freed, ObjectId id) const {
    const Object& block = count_.memory[id];
    return block.storage == Storage::Block && freed.action == Action::Free
               ? &history_.occurrences[history_.blocks[block.number].occurrence]
               : nullptr;
  }

  /// Whether a free is one of many that undo, in a loop of their own, what another loop did.
  bool isOfSeries(const Occurrence& freed, const Occurrence& made) const {
    return made.turn != 0 && freed.turn != 0 &&
           !history_.isInLoop(freed, history_.turns[made.turn].path) &&
           (isSummarisedApart(freed, made) || isSummarisedApart(made, freed));
  }

  bool isSummarisedApart(const Moment& moment, const Moment& other) const {
    for (TurnId id = moment.turn; id != 0 && !history_.isWithin(other, id);
         id = history_.turns[id].parent)
      if (history_.turns[id].summary) return true;
    return false;
  }

  /// How many frees `freed` stands for within the turn that it shares with `made`.
  Amount timesWithout(const Occurrence& freed, const Occurrence& made) {
    TurnId shared = freed.turn;
    while (shared != 0 && !history_.isWithin(made, shared)) shared = history_.turns[shared].parent;
    return timesOf(count_, freed, shared);
  }

  /// Frees so many blocks of a series, from `first` on. An unknown number stands for all.
  void releaseSome(PathId series, const Occurrence* first, Amount times) {
    // Series that lie interleaved in one array go together.
    llvm::SmallDenseSet<PathId> all = {series};
    for (const Live& one : live_)
      if (!times && one.made->turn != 0 && one.made->block != kNoBlock &&
          history_.turns[one.made->turn].path == history_.turns[first->turn].path &&
          !history_.blocks[one.made->block].escaped.isFalse())
        all.insert(one.made->path);
    for (const bool isFirst : {true, false})
      for (Live& one : live_) {
        if (!all.contains(one.made->path) || (one.made == first) != isFirst || times == 0) continue;
        if (times && !one.copies && *times == 1) return;
        if (!times || !one.copies || *times >= *one.copies) {
          if (times && one.copies) *times -= *one.copies;
          settle(one, Cond::of(true));
          continue;
        }
        const uint64_t bytes = one.bytes / *one.copies * *times;
        one.bytes -= bytes;
        cards_[one.card].bytes -= std::min(cards_[one.card].bytes, bytes);
        *one.copies -= std::exchange(*times, 0);
      }
  }

  void settle(Live& block, Cond freed) {
    block.exists &= ~freed;
    if (!count_.terms.possible(block.exists)) block.exists = {};
    Usage& usage = cards_[block.card];
    usage.bytes -= std::min(usage.bytes, std::exchange(block.bytes, 0));
    if (!block.exists.isFalse()) {
      usage.open.insert(block.made);
      return;
    }
    usage.open.erase(block.made);
    if (const size_t event = runs_.eventOf.lookup(block.made); --usage.events[event] == 0)
      usage.events.erase(event);
    if (round_ != Round::Repeat && block.lifetime < timeline_.blocks.size())
      timeline_.blocks[block.lifetime].end = step_++;
  }

  void enter(const Hold& hold) {
    held_.push_back({&hold, timeline_.locks.size()});
    const bool guarded = guardedLock(map_, {{hold.name, hold.mutexName}}) != nullptr;
    const bool shown =
        guarded && round_ != Round::Repeat && timeline_.locks.size() < kMaxTimelineBlocks &&
        llvm::any_of(map_.regions, [&](const Region& region) { return region.lock == hold.name; });
    if (shown)
      timeline_.locks.push_back({hold.name, step_++, 0});
    else
      held_.back().second = kMaxTimelineBlocks;
    for (const auto& [card, usage] : cards_) observe(card);
  }

  void leave(const Hold& hold) {
    std::erase_if(held_, [&](const auto& one) {
      if (one.first == &hold && one.second < timeline_.locks.size())
        timeline_.locks[one.second].end = step_++;
      return one.first == &hold;
    });
  }

  /// The first of several workers was run to its end and took all the work; any of them might have.
  bool repeatsSibling(ThreadId id) {
    const Thread& thread = history_.threads[id];
    const auto first = llvm::partition_point(
        history_.occurrences, [&](const Occurrence& one) { return one.time < thread.start.time; });
    if (!thread.sharesWork ||
        std::any_of(first, history_.occurrences.end(), [&](const Occurrence& one) {
          return one.time < thread.end && one.action == Action::Alloc;
        }))
      return false;
    const auto sibling = llvm::find_if(running_, [&](const Running& one) {
      return history_.threads[one.thread].sharesWork && one.extra.bytes > 0;
    });
    if (sibling == running_.end()) return false;
    Running running = *sibling;
    running.thread = id;
    running_.push_back(std::move(running));
    observe(running_.back().card);
    return true;
  }

  void finishThread(ThreadId id) {
    const Watch watch = std::move(threads_.back().first);
    threads_.pop_back();
    if (repeatsSibling(id)) return;
    const Amount copies = timesOf(count_, history_.threads[id].start, 0);
    for (const auto& [card, highest] : watch.highest) {
      const Usage& now = cards_[card];
      Running running{
          id, card, {highest.bytes - std::min(highest.bytes, now.bytes), {}, watch.open.at(card)}};
      if (const auto held = watch.mutexes.find(card); held != watch.mutexes.end())
        running.mutexes = held->second;
      for (const auto& [event, count] : highest.events)
        if (!now.events.contains(event)) running.extra.events[event] = count;
      if (copies != 1 && running.mutexes.empty()) {
        // The summarised threads run side by side.
        running.extra.bytes = llvm::SaturatingMultiply(running.extra.bytes, copies.value_or(1));
        running_.push_back(running);
        observe(card);
      } else {
        running_.push_back(std::move(running));
      }
    }
  }

  /// Shows the present usage of a card to everything that watches.
  void observe(int card) {
    auto mutexesOf = [&](size_t depth) {
      std::vector<Value> mutexes;
      for (const auto& [hold, span] : held_)
        if ((hold->thread != 0 || depth == 0) && !hold->shared) mutexes.push_back(hold->mutex);
      return mutexes;
    };
    const std::vector<Value> held = mutexesOf(0);
    auto total = [&](size_t from) {
      Usage usage = cards_[card];
      for (const Running& other : llvm::drop_begin(running_, std::min(from, running_.size())))
        // Two threads that peak inside one lock take turns.
        if (other.card == card && llvm::none_of(other.mutexes, [&](Value mutex) {
              return llvm::is_contained(held, mutex);
            }))
          usage.add(other.extra);
      return usage;
    };
    const size_t round = round_ == Round::Repeat ? 1 : 0;
    const Usage all = total(0);
    rounds_[round].see(card, all, {});
    for (const auto& [hold, span] : held_) regions_[hold->site][round].see(card, all, {});
    for (auto& [watch, before] : threads_) watch.see(card, total(before), mutexesOf(1));
  }

  Peaks peaksOf(const Watch& watch) {
    Peaks peaks{{0}, {0}};
    std::array<std::set<std::string>, 2> missing;
    for (const auto& [card, usage] : watch.highest) {
      Peak& peak = card == kHost ? peaks.pinned : peaks.device;
      const std::set<const Occurrence*>& open = watch.open.at(card);
      for (const Occurrence* one : open) {
        const auto [entry, isNew] = missing_.try_emplace(one);
        if (isNew) entry->second = missingInputs(runs_, *one);
        missing[card == kHost ? 1 : 0].insert(entry->second.begin(), entry->second.end());
      }
      if (peak.live.empty() || usage.bytes > peak.atLeast) {
        peak.atLeast = usage.bytes;
        peak.live.clear();
        for (const auto& [event, count] : usage.events) peak.live.push_back(map_.events[event].id);
      }
      peak.bytes = peak.bytes && open.empty() ? Amount(peak.atLeast) : std::nullopt;
    }
    peaks.device.missing.assign(missing[0].begin(), missing[0].end());
    peaks.pinned.missing.assign(missing[1].begin(), missing[1].end());
    const bool cut = llvm::any_of(runs_.groups, [&](const Group& group) {
      return map_.events[group.event].op == Op::Alloc && !count_.ledger.truncated.empty() &&
             !map_.events[group.event].count;
    });
    if (!history_.finished || cut) peaks.device.bytes = peaks.pinned.bytes = std::nullopt;
    for (Peak* peak : {&peaks.device, &peaks.pinned}) peak->atMost = peak->bytes;
    return peaks;
  }

  EntryRuns& runs_;
  Map& map_;
  const Run& count_;
  const History& history_;
  std::multimap<uint32_t, std::function<void()>> agenda_;
  uint32_t repeatAt_ = 0;
  /// Those of summarised turns, by the path that allocated what they free.
  llvm::DenseMap<PathId, std::vector<const Occurrence*>> frees_;
  Round round_ = Round::StaticInit;
  Cards cards_;
  Cards left_;
  std::vector<Live> live_;
  std::vector<std::pair<const Hold*, size_t>> held_;  ///< With its span on the timeline.
  std::vector<std::pair<Watch, size_t>> threads_;     ///< With how many were running at its start.
  std::vector<Running> running_;
  std::array<Watch, 2> rounds_;
  std::map<PathId, std::array<Watch, 2>> regions_;
  std::map<const Occurrence*, std::vector<std::string>> missing_;
  Timeline timeline_;
  unsigned step_ = 0;
};

}  // namespace

Peaks addPeaks(EntryRuns& runs, Map& map) {
  const size_t firstRegion = map.regions.size();
  const std::vector<PathId> sites = addRegions(runs, map);
  Entry entry{runs.name, runs.programName, runs.kind};
  if (runs.entry != kNoFunction)
    entry.at = runs.program.location(runs.program.function(runs.entry).at);
  Walk walk(runs, map);
  Peaks left = walk.run(entry);
  for (const auto [index, site] : llvm::enumerate(sites)) {
    map.regions[firstRegion + index].firstCall = walk.regionPeaks(site, false);
    map.regions[firstRegion + index].steadyState = walk.regionPeaks(site, true);
  }
  map.entries.push_back(std::move(entry));
  return left;
}

}  // namespace vramscope
