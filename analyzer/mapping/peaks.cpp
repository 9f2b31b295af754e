// Replays the counting run: its timeline, and the most memory that is live on it.

#include "analyzer/mapping/growth.h"
#include "analyzer/mapping/overlap.h"
#include "analyzer/mapping/watermark.h"

namespace vramscope {
namespace {

constexpr size_t kMaxTimelineBlocks = 400;

class Walk {
 public:
  Walk(EntryRuns& runs, Map& map)
      : runs_(runs),
        map_(map),
        count_(runs.count),
        history_(runs.count.history),
        holdings_(runs, [this](Holdings::Id id) { endLifetime(id); }),
        overlap_(runs.count) {}

  Peaks run(Entry& entry) {
    for (Watermark& round : rounds_) round.cover(history_.mainPath);
    schedule();
    for (const auto& [time, action] : agenda_) action();
    moveTo(0);
    if (round_ != Round::Repeat) noteLeft();
    entry.firstCall = peaksOf(rounds_[0], Round::First);
    entry.steadyState = runs_.kind == EntryKind::Hot && round_ == Round::Repeat
                            ? peaksOf(rounds_[1], Round::Repeat)
                            : entry.firstCall;
    timeline_.steps = step_;
    for (LockSpan& span : timeline_.locks) span.end = span.end == 0 ? step_ : span.end;
    entry.timeline = std::move(timeline_);
    return peaksOf(left_, Round::First);
  }

  const Overlap& overlap() const { return overlap_; }

  Peaks regionPeaks(PathId site, bool steady) {
    const bool repeated = steady && round_ == Round::Repeat;
    return peaksOf(regions_[site][repeated ? 1 : 0], repeated ? Round::Repeat : Round::First);
  }

 private:
  /// What a card held at one point of a summarised turn, and who saw it.
  struct Sample {
    Card card;
    Usage usage;
    Cond when;
    llvm::SmallVector<Watermark*, 2> marks;
  };
  struct Summarised {
    Growth growth;
    std::vector<Sample> samples;
  };

  bool happens(const Moment& moment) { return count_.terms.possible(moment.when); }

  void schedule() {
    for (const Occurrence& one : history_.occurrences) {
      const bool matters = changesMemory(one.action) || one.action == Action::Reset;
      if (one.round == Round::Repeat && round_ != Round::Repeat && !std::exchange(repeats_, true))
        agenda_.emplace(one.time, [this] { beginRound(Round::Repeat); });
      if (!matters || !happens(one)) continue;
      if (acquires(one.action)) plan(one, [this, &one] { acquire(one); });
      if (releases(one.action)) plan(one, [this, &one] { release(one); });
      if (one.action == Action::Reset) plan(one, [this, &one] { reset(one); });
      if (one.action == Action::Free)
        for (const Case& target : targetsOf(count_, one.pointer, one.when))
          freedInSight_.insert(target.value->object);
    }
    for (const Unread& gap : count_.ledger.unread)
      if (gap.mayRequest && history_.finished && happens(gap)) plan(gap, [this] { loseEscaped(); });
    for (const Approximated& cut : count_.ledger.shortcuts)
      if (cut.bias == Bias::Under) agenda_.emplace(cut.time, [this] { loseEscaped(); });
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
      plan(thread.start, [this, id] { overlap_.start(id); });
      agenda_.emplace(thread.end, [this, id] { finishThread(id); });
      for (const Moment& join : thread.joins)
        if (happens(join))
          plan(join, [this, id, &join] {
            if (overlap_.join(id)) observeAll(join);
          });
    }
  }

  void plan(const Moment& moment, std::function<void()> action) {
    agenda_.emplace(moment.time, [this, &moment, action = std::move(action)] {
      beginRound(moment.round);
      moveTo(moment.turn);
      action();
    });
  }

  void beginRound(Round round) {
    if (round_ == Round::Repeat || round != Round::Repeat) return;
    moveTo(0);
    noteLeft();
    round_ = round;
    held_.clear();
    overlap_.clear();
    observeAll({.when = ~history_.errors & ~history_.halted});
  }

  void noteLeft() {
    left_.cover(history_.mainPath);
    for (const Card card : holdings_.cards())
      left_.see(card, holdings_.usage(card, history_.mainPath), history_.mainPath);
  }

  /// Finishes the summarised turns that `turn` is not in, and begins those that it is in.
  void moveTo(TurnId turn) {
    llvm::SmallVector<TurnId> around;
    for (TurnId id = turn; id != 0; id = history_.turns[id].parent)
      if (history_.turns[id].summary) around.insert(around.begin(), id);
    while (!turns_.empty() && !llvm::is_contained(around, turns_.back().growth.turn()))
      finishTurn();
    for (const TurnId id : llvm::drop_begin(around, turns_.size()))
      turns_.push_back({Growth(count_, id, holdings_)});
  }

  void finishTurn() {
    Summarised done = std::move(turns_.back());
    turns_.pop_back();
    const llvm::MapVector<Card, Span> extra = done.growth.finish(holdings_);
    overlap_.raise(extra);
    for (Sample& sample : done.samples) {
      // Only a point that every turn comes to is sure to be met in the last.
      Span more = extra.lookup(sample.card);
      if (!(history_.turns[done.growth.turn()].when & history_.mainPath).implies(sample.when))
        more.low = 0;
      sample.usage.bytes = sample.usage.bytes + more;
      if (!more.isExact()) sample.usage.open.merge(holdings_.usage(sample.card, sample.when).open);
      show(std::move(sample));
    }
    for (const auto& [card, bytes] : extra)
      observe(card, {.when = history_.turns[done.growth.turn()].when});
    for (const auto& [id, lifetime] : lifetimes_)
      if (!done.growth.inherits(id))
        timeline_.blocks[lifetime].bytes = bytesOf(holdings_.all().at(id)).exact();
    if (turns_.empty()) return;
    if (done.growth.freesUnknown()) turns_.back().growth.noteUnknownRelease();
    // The series that the turn around it made itself are no loss to that one.
    for (const Growth::Release& release : done.growth.releases())
      if (llvm::any_of(release.series, [&](PathId series) {
            return predates(series, turns_.back().growth.turn());
          }))
        turns_.back().growth.note(release);
  }

  /// Whether a series has blocks from before a turn began.
  bool predates(PathId series, TurnId turn) const {
    const auto last = lastMade_.find(series);
    return last != lastMade_.end() && !history_.isWithin(*last->second, turn);
  }

  static Span bytesOf(const Holdings::Live& block) { return block.size * block.copies; }

  void acquire(const Occurrence& made) {
    const Span size = spanOf(count_, made.size, made.when);
    const Card card = made.api->space == Space::Pinned
                          ? nullptr
                          : count_.terms.resolve(made.device, made.when)->bare;
    const Holdings::Id id = holdings_.add({&made, card, size, Span::of(1), made.when});
    lastMade_[made.path] = &made;
    if (round_ != Round::Repeat && chanceOf(count_, made) != Chance::Never) {
      if (timeline_.blocks.size() < kMaxTimelineBlocks) {
        lifetimes_[id] = timeline_.blocks.size();
        timeline_.blocks.push_back(
            {map_.events[runs_.eventOf.lookup(&made)].id, size.exact(), step_++});
      } else {
        timeline_.truncated = true;
      }
    }
    observe(card, made);
  }

  void endLifetime(Holdings::Id id) {
    const auto found = lifetimes_.find(id);
    if (found == lifetimes_.end()) return;
    if (round_ != Round::Repeat) timeline_.blocks[found->second].end = step_++;
    lifetimes_.erase(found);
  }

  void release(const Occurrence& freed) {
    const bool unpins = freed.action == Action::Unpin;
    llvm::SmallVector<std::pair<Holdings::Id, Cond>, 2> singles;
    Growth::Release any{.count = Span::of(1), .size = {Span::kOpen, 0}};
    std::optional<Holdings::Id> first;
    bool apart = true;
    for (const Case& target : targetsOf(count_, freed.pointer, freed.when)) {
      const Object& object = count_.memory[target.value->object];
      const std::optional<Holdings::Id> id = holdings_.find(target.value->object, unpins);
      const Occurrence* made =
          id ? holdings_.all().at(*id).made
          : object.storage == Storage::Block && !unpins
              ? &history_.occurrences[history_.blocks[object.number].occurrence]
              : nullptr;
      if (made == nullptr) continue;
      const bool inherited =
          !turns_.empty() && !history_.isWithin(*made, turns_.back().growth.turn());
      const bool single =
          id && holdings_.all().at(*id).copies.low == 1 && holdings_.all().at(*id).copies.high == 1;
      if (single && !inherited) {
        singles.emplace_back(*id, target.when);
        continue;
      }
      apart &= single;
      if (!first) first = id;
      if (!llvm::is_contained(any.series, made->path)) any.series.push_back(made->path);
      any.when |= target.when;
    }
    Cond unknown = freed.when & ~any.when;
    for (const auto& [id, when] : singles) {
      unknown &= ~when;
      if (holdings_.all().contains(id))
        holdings_.change(id, [&](Holdings::Live& block) { block.exists &= ~when; });
    }
    if (count_.terms.possible(unknown & history_.mainPath) && !unpins) loseEscaped();
    if (!any.series.empty()) releaseAny(std::move(any), first, apart);
  }

  /// Frees one block of some series. With `identified`, it is `first` if there is only one series.
  void releaseAny(Growth::Release any, std::optional<Holdings::Id> first, bool identified) {
    const llvm::SmallVector<Holdings::Id, 4> extremes = holdings_.extremesOf(any.series);
    Cond exists;
    for (const Holdings::Id member : extremes) {
      const Holdings::Live& block = holdings_.all().at(member);
      any.size = any.size.hull(block.size);
      any.card = block.card;
      exists |= block.exists;
    }
    if (exists.isFalse()) return;
    const bool certain = !count_.terms.possible(exists & history_.mainPath & ~any.when);
    if (!certain && identified && llvm::all_equal(extremes))
      holdings_.change(*first, [&](Holdings::Live& block) { block.exists &= ~any.when; });
    else
      holdings_.release(any.series, {certain ? 1U : 0U, 1}, first);
    if (!turns_.empty()) turns_.back().growth.note(std::move(any));
  }

  /// Something that is not followed may have freed the blocks whose addresses were lost.
  void loseEscaped() {
    if (!turns_.empty()) turns_.back().growth.noteUnknownRelease();
    std::vector<Holdings::Id> lost;
    for (const auto& [id, block] : holdings_.all())
      if (block.made->block != kNoBlock && block.copies.low != 0 &&
          (block.copies.high > 1 ||
           (!history_.blocks[block.made->block].escaped.isFalse() &&
            !freedInSight_.contains(history_.blocks[block.made->block].object))))
        lost.push_back(id);
    for (const Holdings::Id id : lost)
      holdings_.change(id, [](Holdings::Live& block) { block.copies.low = 0; });
  }

  /// A reset frees what its card's context holds, which stream-ordered memory is not part of.
  void reset(const Occurrence& reset) {
    std::vector<std::pair<Holdings::Id, Cond>> freed;
    for (const auto& [id, block] : holdings_.all())
      if (block.made->stream == nullptr && block.made->device != nullptr)
        freed.emplace_back(id, reset.when & count_.terms.equal(reset.device, block.made->device));
    for (const auto& [id, when] : freed)
      holdings_.change(id, [&](Holdings::Live& block) { block.exists &= ~when; });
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
    regions_[hold.site][round_ == Round::Repeat ? 1 : 0].cover(hold.when);
    observeAll(hold);
  }

  void leave(const Hold& hold) {
    std::erase_if(held_, [&](const auto& one) {
      if (one.first == &hold && one.second < timeline_.locks.size())
        timeline_.locks[one.second].end = step_++;
      return one.first == &hold;
    });
  }

  void finishThread(ThreadId id) {
    const Moment& start = history_.threads[id].start;
    moveTo(start.turn);
    if (overlap_.finish(id, holdings_)) observeAll(start);
  }

  void observeAll(const Moment& moment) {
    for (const Card card : holdings_.cards()) observe(card, moment);
  }

  /// Shows the present usage of a card to everything that watches.
  void observe(Card card, const Moment& moment) {
    const size_t round = round_ == Round::Repeat ? 1 : 0;
    Sample sample{card, holdings_.usage(card, moment.when), moment.when, {&rounds_[round]}};
    std::vector<const Hold*> holds;
    for (const auto& [hold, span] : held_) {
      sample.marks.push_back(&regions_[hold->site][round]);
      holds.push_back(hold);
    }
    overlap_.adjust(card, moment, holds, holdings_, sample.usage);
    show(std::move(sample));
  }

  void show(Sample sample) {
    for (Watermark* mark : sample.marks) mark->see(sample.card, sample.usage, sample.when);
    if (!turns_.empty()) turns_.back().samples.push_back(std::move(sample));
  }

  /// Of the rounds up to `last`; what was not read or not followed takes the upper bound away.
  Peaks peaksOf(const Watermark& mark, Round last) {
    Peaks peaks = mark.peaks(runs_, map_);
    auto counts = [&](const Moment& moment) {
      return last == Round::Repeat || !isLater(moment.round);
    };
    const bool cut =
        !history_.finished || llvm::any_of(count_.ledger.shortcuts, [&](const Approximated& one) {
          return one.bias == Bias::Under && counts(one);
        });
    const bool unread = cut || llvm::any_of(count_.ledger.unread, [&](const Unread& one) {
                          return one.mayRequest && counts(one) && happens(one);
                        });
    for (Peak* peak : {&peaks.device, &peaks.pinned}) {
      if (cut) peak->bytes.reset();
      if (unread) peak->atMost.reset();
    }
    return peaks;
  }

  EntryRuns& runs_;
  Map& map_;
  const Run& count_;
  const History& history_;
  Holdings holdings_;
  Overlap overlap_;
  std::multimap<uint32_t, std::function<void()>> agenda_;
  llvm::DenseSet<ObjectId> freedInSight_;
  llvm::DenseMap<PathId, const Occurrence*> lastMade_;
  Round round_ = Round::First;
  bool repeats_ = false;
  std::vector<Summarised> turns_;  ///< Those that the walk is in, outermost first.
  std::vector<std::pair<const Hold*, size_t>> held_;  ///< With its span on the timeline.
  std::array<Watermark, 2> rounds_;
  std::map<PathId, std::array<Watermark, 2>> regions_;
  Watermark left_;
  Timeline timeline_;
  std::map<Holdings::Id, size_t> lifetimes_;  ///< Of the live blocks that the timeline has.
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
  if (const Moment* start = walk.overlap().firstRace())
    map.coverage.approximations.push_back(
        {Shortcut::Schedule, Bias::Wider, runs.site(start->path),
         "how far the threads that start here overlap with others is up to the scheduler",
         runs.name});
  for (const auto [index, site] : llvm::enumerate(sites)) {
    map.regions[firstRegion + index].firstCall = walk.regionPeaks(site, false);
    map.regions[firstRegion + index].steadyState = walk.regionPeaks(site, true);
  }
  map.entries.push_back(std::move(entry));
  return left;
}

}  // namespace vramscope
