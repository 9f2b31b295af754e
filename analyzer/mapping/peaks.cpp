// Replays the counting run: its timeline, and the most memory that is live on it.

#include "analyzer/cards/peaks.h"
#include "analyzer/mapping/driver_memory.h"
#include "analyzer/mapping/growth.h"
#include "analyzer/mapping/mapped_memory.h"
#include "analyzer/mapping/overlap.h"
#include "analyzer/mapping/stated_counts.h"
#include "analyzer/mapping/watermark.h"
#include "analyzer/mapping/workers.h"

namespace vramscope {
namespace {

constexpr size_t kMaxTimelineBlocks = 400;

class Walk {
 public:
  Walk(EntryRuns& runs, Process& process, Map& map)
      : runs_(runs),
        map_(map),
        count_(runs.count),
        history_(runs.count.history),
        driver_(runs.count, process),
        holdings_(
            runs, map, [this](Holdings::Id id) { endLifetime(id); },
            [this](const Holdings::Live& block, int sign) {
              driver_.account(block, sign);
              if (block.copies.high == Span::kOpen) runs_.uncounted.insert(block.made->path);
            }),
        stated_(runs, map),
        mapped_(runs.count),
        overlap_(runs.count),
        workers_(runs, process.sharedLocks) {}

  EntryPeaks run() {
    for (Watermark& round : rounds_) round.cover(history_.mainPath);
    for (const Holdings::Live& block : stated_.blocks()) {
      holdings_.add(block);
      driver_.draw(block);
    }
    schedule();
    for (const auto& [time, action] : agenda_) {
      now_ = time;
      action();
    }
    endCall();
    grows_ = round_ == Round::Repeat && runs_.kind == EntryKind::Hot && !hasSettled();
    timeline_.steps = step_;
    for (LockSpan& span : timeline_.locks) span.end = span.end == 0 ? step_ : span.end;
    for (const auto& [event, hits] : poolHits_) map_.events[event].poolHit = hits > 0;

    const bool repeated = runs_.kind == EntryKind::Hot && round_ == Round::Repeat;
    const Round last = repeated ? Round::Repeat : Round::First;
    EntryPeaks peaks{withCards(rounds_[0], Round::First),
                     {},
                     withCards(left_, last),
                     isUnread(last),
                     isCut(last),
                     workers_.take()};
    peaks.lacksInputs = lacksInputs_;
    peaks.grows = grows_;
    peaks.steady = repeated ? withCards(rounds_[1], last) : peaks.first;
    return peaks;
  }

  Timeline& timeline() { return timeline_; }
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
    std::vector<const Hold*> exclusive;  ///< What keeps other workers from being there too.
  };
  struct Summarised {
    Growth growth;
    std::vector<Sample> samples;
  };

  bool happens(const Moment& moment) { return count_.terms.possible(moment.when); }

  Card cardOf(const Occurrence& call) const {
    return count_.terms.resolve(call.device, call.when)->bare;
  }

  /// What leaves the requests as they are, but not the footprint.
  void scheduleDriverMemory(const Occurrence& one, bool ordered) {
    if (one.device == nullptr || (!one.isListed() && one.action != Action::Reserve)) return;
    const bool isNew = !used_.contains(cardOf(one));
    const bool trims = ordered && one.action == Action::Sync;
    if (one.stream != nullptr && !one.stream->isConstant()) streams_.insert(one.stream->bare);
    if ((!isNew && !trims && one.action != Action::Reserve) || !happens(one)) return;
    used_.insert(cardOf(one));
    if (trims) agenda_.emplace(one.time, [this, &one] { driver_.synchronize(cardOf(one), one); });
    if (one.action != Action::Reserve) return;
    plan(one, [this, &one] {
      if (one.api->operation == cuda::Operation::CreateContext) contexts_.push_back(&one);
      driver_.reserve(cardOf(one), one);
      observe(cardOf(one), one);
    });
  }

  void schedule() {
    for (const auto [number, call] : llvm::enumerate(history_.calls))
      if (call.round == Round::Repeat && history_.finished)
        agenda_.emplace(call.time, [this, number = number] { beginLaterCall(number); });
    bool ordered = false;
    std::vector<uint32_t> blindFrees;  // Their times.
    for (const Occurrence& one : history_.occurrences) {
      const bool maps = one.action == Action::Map || one.action == Action::Unmap;
      const bool matters = changesMemory(one.action) || one.action == Action::Reset || maps;
      ordered |= changesMemory(one.action) && one.stream != nullptr;
      scheduleDriverMemory(one, ordered);
      if (!matters || !happens(one)) continue;
      if (acquires(one.action)) plan(one, [this, &one] { acquire(one); });
      if (releases(one.action)) plan(one, [this, &one] { release(one); });
      if (one.action == Action::Reset) plan(one, [this, &one] { reset(one); });
      if (one.action == Action::Map) plan(one, [this, &one] { mapped_.map(one); });
      if (one.action == Action::Unmap) plan(one, [this, &one] { unmap(one); });
      if (one.action != Action::Free) continue;
      for (const Case& target : targetsOf(count_, one.pointer, one.when)) {
        freedInSight_.insert(target.value->object);
        if (count_.memory[target.value->object].aliasSet != 0) blindFrees.push_back(one.time);
      }
    }
    for (const Unread& gap : count_.ledger.unread)
      if (gap.mayRequest && history_.finished && happens(gap)) plan(gap, [this] { loseEscaped(); });
    for (const Approximated& cut : count_.ledger.shortcuts)
      if (cut.hidesMemory()) agenda_.emplace(cut.time, [this] { loseEscaped(); });
    for (const Summarized& effect : count_.ledger.summarized)
      if (happens(effect)) {
        plan(effect, [this, &effect] { applySummary(effect); });
        if (effect.freesLost)
          blindFrees.insert(llvm::upper_bound(blindFrees, effect.time), effect.time);
      }
    for (const Hold& hold : history_.holds) {
      if (!happens(hold)) continue;
      plan(hold, [this, &hold] { enter(hold); });
      const auto last = llvm::find_if(llvm::reverse(hold.releases),
                                      [&](const Moment& one) { return happens(one); });
      for (const Moment& release : hold.releases)
        if (happens(release)) plan(release, [this, &release] { observeWorkers(release); });
      if (last != hold.releases.rend()) plan(*last, [this, &hold] { leave(hold); });
    }
    for (ThreadId id = 1; id < history_.threads.size(); ++id) {
      const Thread& thread = history_.threads[id];
      if (!happens(thread.start) || thread.end == 0) continue;
      // Until it is joined, a free of an unknown pointer may come before all that the thread does.
      const auto later = llvm::upper_bound(blindFrees, thread.end);
      const bool mayComeLate =
          later != blindFrees.end() && (thread.joins.empty() || *later < thread.joins.back().time);
      plan(thread.start, [this, id, &thread, mayComeLate] {
        if (mayComeLate) holdings_.doubtAll();
        overlap_.start(id);
        // What it frees may stay until it is joined.
        overlap_.seeStart(thread.start.when, holdings_);
      });
      agenda_.emplace(thread.end, [this, id] { finishThread(id); });
      for (const Moment& join : thread.joins)
        if (happens(join))
          plan(join, [this, id, &join] {
            if (freeingBlindly_.erase(id) != 0 && join.thread != 0)
              freeingBlindly_.insert(join.thread);
            if (overlap_.join(id)) observeAll(join);
          });
    }
  }

  void plan(const Moment& moment, std::function<void()> action) {
    agenda_.emplace(moment.time, [this, &moment, action = std::move(action)] {
      moveTo(moment.turn);
      action();
    });
  }

  void beginLaterCall(size_t number) {
    endCall();
    if (count_.fixpoint && count_.fixpoint->firstCall == number) {
      settled_ = count_.fixpoint->before;
      holdings_.addTo(*settled_);
    }
    round_ = Round::Repeat;
    held_.clear();
    overlap_.clear();
    observeAll({.when = ~history_.errors & ~history_.halted});
  }

  void endCall() {
    moveTo(0);
    if (round_ == Round::Repeat && runs_.kind != EntryKind::Hot) return;
    left_.cover(history_.mainPath);
    for (const Card card : allCards()) {
      Usage usage = holdings_.usage(card, history_.mainPath);
      usage.overhead = driver_.overhead(card, usage);
      left_.see(card, usage, history_.mainPath);
      if (round_ != Round::Repeat && !rounds_[0].marks().contains(card))
        rounds_[0].see(card, usage, history_.mainPath);
    }
  }

  /// Whether the calls that ended in a known state left known holdings with it.
  bool hasSettled() const {
    if (!settled_ || !count_.fixpoint || leaksInSummary_) return false;
    Snapshot after = count_.fixpoint->after;
    holdings_.addTo(after);
    return includes(*settled_, after, count_.terms,
                    [&](AtomId atom) { return count_.fixpoint->isFree(count_.terms, atom); });
  }

  /// Those that hold memory, and those that only have a context.
  llvm::SetVector<Card> allCards() const {
    llvm::SetVector<Card> all = used_;
    all.insert_range(holdings_.cards());
    return all;
  }

  /// Finishes the summarised turns that `turn` is not in, and begins those that it is in.
  void moveTo(TurnId turn) {
    llvm::SmallVector<TurnId> around;
    for (TurnId id = turn; id != 0; id = history_.turns[id].parent)
      if (history_.turns[id].summary) around.insert(around.begin(), id);
    while (!turns_.empty() && !llvm::is_contained(around, turns_.back().growth.turn()))
      finishTurn();
    for (const TurnId id : llvm::drop_begin(around, turns_.size())) {
      turns_.push_back({Growth(count_, id, holdings_)});
      driver_.beginTurn();
    }
  }

  void finishTurn() {
    Summarised done = std::move(turns_.back());
    turns_.pop_back();
    const llvm::MapVector<Card, Span> extra = done.growth.finish(holdings_);
    overlap_.raise(extra);
    driver_.finishTurn(done.growth.turn());
    for (Sample& sample : done.samples) {
      // Only a point that every turn comes to is sure to be met in the last.
      Span more = extra.lookup(sample.card);
      if (!(history_.turns[done.growth.turn()].when & history_.mainPath).implies(sample.when))
        more.low = 0;
      if (sample.usage.own.high != 0) sample.usage.own = sample.usage.own + more;
      sample.usage.bytes = sample.usage.bytes + more;
      if (!more.isExact()) sample.usage.open.merge(holdings_.usage(sample.card, sample.when).open);
      show(std::move(sample));
    }
    for (const Card card : allCards())
      if (extra.contains(card) || !done.samples.empty())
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
    const Card card = made.api->space == Space::Pinned ? nullptr : cardOf(made);
    if (stated_.covers(made)) return observe(card, made);
    const Span size = spanOf(count_, made.size, made.when);
    const Holdings::Id id = holdings_.add({&made, card, size, Span::of(1), made.when});
    lastMade_[made.path] = &made;
    lacksInputs_ =
        lacksInputs_ || (card != nullptr && size.high == Span::kOpen && restsOnArguments(made));
    const size_t event = runs_.eventOf.lookup(&made);
    const bool hit = driver_.draw(holdings_.all().at(id));
    map_.events[event].pooled =
        card != nullptr && (made.stream != nullptr || made.graph != nullptr || isOfTorch(made));
    if (map_.events[event].pooled && (round_ == Round::Repeat || runs_.kind != EntryKind::Hot))
      poolHits_[event] += hit ? 1 : -1;
    if (round_ != Round::Repeat && chanceOf(count_, made) != Chance::Never) {
      if (timeline_.blocks.size() < kMaxTimelineBlocks) {
        lifetimes_[id] = timeline_.blocks.size();
        timeline_.blocks.push_back({map_.events[event].id, size.exact(), step_++});
        if (card != nullptr) timeline_.blocks.back().card = numberOf(card).value_or(0);
      } else {
        timeline_.truncated = true;
      }
    }
    observe(card, made);
    if (llvm::any_of(freeingBlindly_, [&](ThreadId other) { return other != made.thread; }) &&
        made.block != kNoBlock)
      holdings_.doubt(history_.blocks[made.block].object);
  }

  /// Whether a size is computed from what the caller passes, which no other entry can tell.
  bool restsOnArguments(const Occurrence& made) const {
    Terms::SymbolSet symbols;
    count_.terms.collectSymbols(made.size, symbols);
    return llvm::any_of(symbols, [&](SymbolId id) {
      const Symbol& symbol = count_.terms.symbolAt(id);
      return symbol.source == Source::Parameter && symbol.shape != 0;
    });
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
    bool old = !turns_.empty();  // It can only free what the summarised turn has inherited.
    Cond stays;
    for (Case& target : targetsOf(count_, freed.pointer, freed.when)) {
      if (!unpins) stays |= mapped_.release(target.value->object, target.when);
      target.when &= ~stays;
      if (target.when.isFalse()) continue;
      const Object& object = count_.memory[target.value->object];
      const std::optional<Holdings::Id> id = holdings_.find(target.value->object, unpins);
      const Occurrence* made =
          id ? holdings_.all().at(*id).made
          : object.storage == Storage::Block && !unpins
              ? &history_.occurrences[history_.blocks[object.number].occurrence]
              : nullptr;
      if (made == nullptr || stated_.covers(*made)) continue;
      const bool inherited =
          !turns_.empty() && !history_.isWithin(*made, turns_.back().growth.turn());
      const bool single =
          id && holdings_.all().at(*id).copies.low == 1 && holdings_.all().at(*id).copies.high == 1;
      if (single && !inherited) {
        singles.emplace_back(*id, target.when);
        continue;
      }
      apart &= single;
      old &= inherited;
      if (!first) first = id;
      if (!llvm::is_contained(any.series, made->path)) any.series.push_back(made->path);
      any.when |= target.when;
    }
    Cond unknown = freed.when & ~any.when & ~stays;
    for (const auto& [id, when] : singles) {
      unknown &= ~when;
      if (!holdings_.all().contains(id)) continue;
      driver_.defer(holdings_.all().at(id), freed);
      holdings_.change(id, [&](Holdings::Live& block) { block.exists &= ~when; });
    }
    if (count_.terms.possible(unknown & history_.mainPath) && !unpins) {
      loseEscaped();
      if (freed.thread != 0) freeingBlindly_.insert(freed.thread);
    }
    if (const auto members = holdings_.extremesOf(any.series); !members.empty())
      driver_.defer(holdings_.all().at(members.back()), freed);
    if (!any.series.empty()) releaseAny(std::move(any), first, apart, old);
    overlap_.noteRelease(freed.when, holdings_);
  }

  void unmap(const Occurrence& call) {
    const size_t before = holdings_.all().size();
    const bool own = !turns_.empty() && before != 0 &&
                     !turns_.back().growth.inherits(holdings_.all().rbegin()->first);
    const bool freed = mapped_.unmap(call, holdings_);
    // Later turns may unmap other blocks than the first did.
    if (freed && !turns_.empty() && (!own || holdings_.all().size() == before)) loseEscaped();
    overlap_.noteRelease(call.when, holdings_);
  }

  /// Frees one block of some series. With `identified`, it is `first` if there is only one series.
  void releaseAny(Growth::Release any, std::optional<Holdings::Id> first, bool identified,
                  bool old) {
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
      holdings_.release(any.series, {certain ? 1U : 0U, 1}, first,
                        old ? turns_.back().growth.firstOwn() : holdings_.nextId());
    if (!turns_.empty()) turns_.back().growth.note(std::move(any));
  }

  void applySummary(const Summarized& effect) {
    if (effect.freesLost) loseEscaped();
    if (effect.freesLost && effect.thread != 0) freeingBlindly_.insert(effect.thread);
    if (!turns_.empty() && (effect.freesAny || !effect.frees.empty()))
      turns_.back().growth.noteUnknownRelease();
    if (effect.freesAny) holdings_.doubtAll();
    for (const ObjectId id : effect.frees) holdings_.doubt(id);
    uint64_t times = timesOf(count_, effect).high;
    if (const Value team = history_.threads[effect.thread].team)
      times = llvm::SaturatingMultiply(times, spanOf(count_, team, effect.when).high);
    const Card onCard = count_.terms.resolve(effect.device, effect.when)->bare;
    for (const auto& [card, once] :
         {std::pair(onCard, effect.onCard), std::pair(Card(), effect.pinned)}) {
      const Bound bound = once.repeated(times);
      if (bound.peak == 0) continue;
      // What it leaves in one turn is there at the earlier points of the next.
      for (Summarised& turn : turns_)
        for (Sample& sample : turn.samples)
          if (sample.card == card) sample.usage.bytes = sample.usage.bytes + Span{0, bound.net};
      const uint64_t before = holdings_.allowed(card);
      holdings_.allow(card, llvm::SaturatingAdd(before, bound.peak));
      observe(card, effect);
      holdings_.allow(card, llvm::SaturatingAdd(before, bound.net));
      leaksInSummary_ |=
          bound.net != 0 && count_.fixpoint && effect.call >= count_.fixpoint->firstCall;
    }
  }

  /// Something that is not followed may have freed the blocks whose addresses were lost.
  void loseEscaped() {
    if (!turns_.empty()) turns_.back().growth.noteUnknownRelease();
    std::vector<Holdings::Id> lost;
    for (const auto& [id, block] : holdings_.all())
      if (block.made->block != kNoBlock && block.copies.low != 0 &&
          (block.copies.high > 1 ||
           (!count_.writes.escaped(history_.blocks[block.made->block].object).isFalse() &&
            !freedInSight_.contains(history_.blocks[block.made->block].object))))
        lost.push_back(id);
    for (const Holdings::Id id : lost)
      holdings_.change(id, [](Holdings::Live& block) { block.copies.low = 0; });
  }

  /// A reset frees what one context holds, which stream-ordered memory is not part of. A block's
  /// context is known while the program has made no more than one of its own on the card.
  void reset(const Occurrence& reset) {
    const Card card = cardOf(reset);
    driver_.reset(card, reset);
    const auto onCard = [&](const Occurrence* made) { return cardOf(*made) == card; };
    const auto own = llvm::find_if(contexts_, onCard);
    const uint32_t since = own != contexts_.end() ? (*own)->time : ~0U;
    const bool destroys = reset.pointer != nullptr && own != contexts_.end();
    const bool alone = llvm::count_if(contexts_, onCard) == 1;
    if (destroys && alone) contexts_.erase(own);

    std::vector<Holdings::Id> blocks;
    for (const auto& [id, block] : holdings_.all())
      if (block.made->stream == nullptr && block.made->graph == nullptr &&
          block.made->device != nullptr && (!destroys || block.made->time > since))
        blocks.push_back(id);
    for (const Holdings::Id id : blocks) {
      holdings_.change(id, [&](Holdings::Live& block) {
        const Cond when = reset.when & count_.terms.equal(reset.device, block.made->device);
        if (destroys ? alone : block.made->time < since)
          block.exists &= ~when;
        else if (!when.isFalse())
          block.copies.low = 0;
      });
    }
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

  /// A lock is released: what is still live, other workers hold beside the next one to take it.
  void observeWorkers(const Moment& moment) {
    for (const Card card : holdings_.cards()) {
      const Sample sample = sampleOf(card, moment);
      workers_.see(card, sample.usage.own, sample.exclusive);
    }
  }

  /// Shows the present usage of a card to everything that watches.
  void observe(Card card, const Moment& moment) { show(sampleOf(card, moment)); }

  Sample sampleOf(Card card, const Moment& moment) {
    const size_t round = round_ == Round::Repeat ? 1 : 0;
    Sample sample{card, holdings_.usage(card, moment.when), moment.when, {&rounds_[round]}};
    std::vector<const Hold*> holds;
    for (const auto& [hold, span] : held_) {
      sample.marks.push_back(&regions_[hold->site][round]);
      holds.push_back(hold);
      if (!hold->shared && !hold->signalling && moment.when.implies(hold->heldAt(now_)))
        sample.exclusive.push_back(hold);
    }
    Usage& usage = sample.usage;
    const uint64_t alone = usage.bytes.high;
    overlap_.adjust(card, moment, holds, holdings_, usage);
    // What its other threads may hold is the call's own too.
    usage.own = usage.own + Span{0, (usage.bytes - Span::of(alone)).high};
    usage.own.low = std::min(usage.own.low, usage.bytes.low);
    usage.overhead = driver_.overhead(card, usage);
    return sample;
  }

  void show(Sample sample) {
    for (Watermark* mark : sample.marks) mark->see(sample.card, sample.usage, sample.when);
    workers_.see(sample.card, sample.usage.own, sample.exclusive);
    if (!turns_.empty()) turns_.back().samples.push_back(std::move(sample));
  }

  // These speak of the rounds up to `last`.
  static bool counts(const Moment& moment, Round last) {
    return last == Round::Repeat || !isLater(moment.round);
  }
  bool isCut(Round last) const {
    return !history_.finished || llvm::any_of(count_.ledger.shortcuts, [&](const auto& one) {
      return one.hidesMemory() && counts(one, last);
    });
  }
  bool isUnread(Round last) {
    return isCut(last) || llvm::any_of(count_.ledger.unread, [&](const Unread& one) {
             return one.mayRequest && counts(one, last) && happens(one);
           });
  }

  /// What was not read or not followed, or grows from call to call, takes the upper bound away.
  Peaks peaksOf(const Watermark& mark, Round last) {
    Peaks peaks = mark.peaks(runs_, map_);
    if (isOpen(last, false)) peaks.device.open();
    if (isOpen(last, true)) peaks.pinned.open();
    return peaks;
  }

  bool isOpen(Round last, bool pinned) {
    return isUnread(last) ||
           (grows_ && last == Round::Repeat && mayAcquire(runs_.program, runs_.called, pinned));
  }

  Peaks withCards(const Watermark& mark, Round last) {
    Peaks peaks = peaksOf(mark, last);
    peaks.cards = mark.cards(runs_, map_);
    const uint64_t streams = cards::driver().stream * streams_.size();
    for (CardPeak& card : peaks.cards) {
      driver_.finish(card);
      cards::addPart(card.footprint, cards::kContext, streams / peaks.cards.size(), {0, streams});
      if (!isOpen(last, false)) continue;
      card.device.open();
      card.footprint.atMost = card.footprint.needs = std::nullopt;
      if (!isUnread(last)) card.footprint.bytes.reset();
    }
    return peaks;
  }

  EntryRuns& runs_;
  Map& map_;
  const Run& count_;
  const History& history_;
  DriverMemory driver_;
  Holdings holdings_;
  StatedCounts stated_;
  MappedMemory mapped_;
  Overlap overlap_;
  Workers workers_;
  std::multimap<uint32_t, std::function<void()>> agenda_;
  llvm::DenseSet<ObjectId> freedInSight_;
  llvm::DenseMap<PathId, const Occurrence*> lastMade_;
  llvm::SetVector<Card> used_;
  llvm::DenseSet<Value> streams_;
  std::vector<const Occurrence*> contexts_;  ///< That the program has made, and may still have.
  std::map<size_t, int> poolHits_;           ///< By event: less the misses.
  Round round_ = Round::First;
  uint32_t now_ = 0;
  std::optional<Snapshot> settled_;  ///< Where the fixpoint begins, with the holdings.
  bool leaksInSummary_ = false;      ///< In a call that stands for all later ones.
  /// Threads, not yet joined, that free a pointer which is not known: it may be a later block's.
  std::set<ThreadId> freeingBlindly_;
  bool grows_ = false;
  bool lacksInputs_ = false;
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

EntryPeaks replay(EntryRuns& runs, Process& process, Map& map) {
  return Walk(runs, process, map).run();
}

EntryPeaks addPeaks(EntryRuns& runs, Process& process, Map& map) {
  const size_t firstRegion = map.regions.size();
  const std::vector<PathId> sites = addRegions(runs, map);
  Entry entry{runs.name, runs.programName, runs.kind};
  if (runs.entry != kNoFunction)
    entry.at = runs.program.location(runs.program.function(runs.entry).at);
  Walk walk(runs, process, map);
  EntryPeaks peaks = walk.run();
  if (peaks.grows && !peaks.unread &&
      ((peaks.first.device.atMost && !peaks.steady.device.atMost) ||
       (peaks.first.pinned.atMost && !peaks.steady.pinned.atMost)))
    map.coverage.approximations.push_back(
        {Shortcut::Unsettled, Bias::Under, entry.at,
         "calls of " + runs.name + " were not shown to stop taking more memory", runs.name});
  entry.firstCall = {peaks.first.device, peaks.first.pinned};
  entry.steadyState = {peaks.steady.device, peaks.steady.pinned};
  entry.timeline = std::move(walk.timeline());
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
  return peaks;
}

}  // namespace vramscope
