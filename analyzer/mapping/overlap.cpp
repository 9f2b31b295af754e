#include "analyzer/mapping/overlap.h"

namespace vramscope {

Overlap::Overlap(const Run& count) : count_(count), history_(count.history) {
  if (history_.threads.size() == 1) return;
  for (const Occurrence& one : history_.occurrences) {
    if (!changesMemory(one.action)) continue;
    changes_.push_back(&one);
    if (one.action == Action::Free)
      for (const Case& target : targetsOf(count, one.pointer, one.when))
        frees_[target.value->object] = &one;
  }
  findPools();
}

// A pool's workers are the threads that wait on the mutex under which its jobs are queued.
void Overlap::findPools() {
  llvm::DenseMap<Value, std::set<ThreadId>> waiters;
  std::vector<const Hold*> signalling;
  for (const Hold& hold : history_.holds) {
    if (!hold.signalling || hold.mutex->form != Form::Address ||
        count_.memory[hold.mutex->object].storage == Storage::External)
      continue;
    signalling.push_back(&hold);
    if (hold.thread != 0 && !history_.threads[hold.thread].isJob)
      waiters[hold.mutex].insert(hold.thread);
  }
  llvm::DenseMap<Value, uint64_t> workers;
  for (const auto& [mutex, threads] : waiters)
    for (const ThreadId id : threads)
      workers[mutex] =
          llvm::SaturatingAdd(workers[mutex], timesOf(count_, history_.threads[id].start).high);
  for (const auto [id, job] : llvm::enumerate(history_.threads)) {
    if (!job.isJob) continue;
    const auto after = llvm::partition_point(
        signalling, [&](const Hold* hold) { return hold->time < job.start.time; });
    if (after == signalling.begin()) continue;
    const Hold& hold = **std::prev(after);
    // A thread that only queues jobs is no worker.
    if (hold.thread == job.start.thread && !hold.heldAt(job.start.time).isFalse() &&
        waiters[hold.mutex].size() > waiters[hold.mutex].count(hold.thread))
      pools_[id] = {hold.mutex, workers[hold.mutex]};
  }
}

uint32_t Overlap::joinTime(ThreadId id) const {
  const Thread& thread = history_.threads[id];
  return thread.joins.empty() ? ~0U : thread.joins.front().time;
}

void Overlap::start(ThreadId id) {
  replayed_.push_back({id, {}, running_.size()});
  const Thread& thread = history_.threads[id];
  auto anyBetween = [&](uint32_t from, uint32_t to) {
    const auto first =
        llvm::partition_point(changes_, [&](const Occurrence* one) { return one->time < from; });
    return first != changes_.end() && (*first)->time < to && (*first)->call == thread.start.call;
  };
  if (anyBetween(thread.start.time, thread.end) &&
      (anyBetween(thread.end, joinTime(id)) || !racing_.empty()))
    racing_.insert(id);
}

void Overlap::seeStart(Cond when, const Holdings& holdings) {
  for (const Card card : holdings.cards())
    replayed_.back().mark.see(card, {{0, holdings.usage(card, when).bytes.high}}, Cond());
}

/// The first of several workers was run to its end and took all the work; any of them might have.
bool Overlap::repeatsSibling(ThreadId id) {
  const Thread& thread = history_.threads[id];
  if (!thread.sharesWork || llvm::any_of(changes_, [&](const Occurrence* one) {
        return thread.start.time < one->time && one->time < thread.end &&
               one->action == Action::Alloc;
      }))
    return false;
  const auto sibling = llvm::find_if(running_, [&](const Running& one) {
    return history_.threads[one.id].sharesWork && one.extra.bytes.high > 0;
  });
  if (sibling == running_.end()) return false;
  Running running = *sibling;
  running.id = id;
  running_.push_back(std::move(running));
  return true;
}

bool Overlap::finish(ThreadId id, const Holdings& holdings) {
  Replayed done = std::move(replayed_.back());
  replayed_.pop_back();
  if (repeatsSibling(id)) return true;
  const Moment& start = history_.threads[id].start;
  // The threads of summarised turns run side by side, unless each is joined in its own turn.
  const bool joinedAtOnce = llvm::any_of(
      history_.threads[id].joins, [&](const Moment& join) { return join.turn == start.turn; });
  uint64_t copies = joinedAtOnce ? 1 : timesOf(count_, start).high;
  if (const Value team = history_.threads[id].team)
    copies = llvm::SaturatingMultiply(copies, spanOf(count_, team, start.when).high);
  for (const auto& [card, mark] : done.mark.marks()) {
    const Usage now = holdings.usage(card, start.when);
    const uint64_t extra =
        std::max((Span{0, mark.most} - Span::of(std::min(now.bytes.high, mark.most))).high,
                 done.deepest[card]);
    Running running{id, card, {Span{0, extra}, {}, mark.highest.open}, mark.mutexes};
    if (mark.mutexes.empty()) running.copies = copies;
    for (const auto& [event, count] : mark.highest.events)
      if (!now.events.contains(event)) running.extra.events[event] = count;
    running_.push_back(std::move(running));
  }
  return copies > 1;
}

bool Overlap::join(ThreadId id) {
  std::erase_if(running_, [&](const Running& one) { return one.id == id; });
  return racing_.erase(id) != 0;
}

void Overlap::clear() {
  running_.clear();
  racing_.clear();
}

uint64_t Overlap::certainBytes(Card card, const Moment& moment, const Holdings& holdings) const {
  auto isOwn = [&](ThreadId id) {
    return llvm::any_of(replayed_, [&](const Replayed& one) { return one.id == id; });
  };
  // A thread comes no sooner than the one that starts it.
  auto mayComeLater = [&](ThreadId id) {
    for (; id != 0 && !isOwn(id); id = history_.threads[id].start.thread)
      if (racing_.contains(id)) return true;
    return false;
  };
  uint32_t latest = moment.time;  // That this moment can really come at.
  for (const Replayed& one : replayed_) latest = std::max(latest, joinTime(one.id));
  Span bytes;
  for (const auto& [id, block] : holdings.all()) {
    if (block.card != card || !(moment.when & history_.mainPath).implies(block.exists)) continue;
    if (mayComeLater(block.made->thread)) continue;
    const Occurrence* freed = block.made->block != kNoBlock
                                  ? frees_.lookup(history_.blocks[block.made->block].object)
                                  : nullptr;
    if (freed == nullptr || freed->time > latest || isOwn(freed->thread))
      bytes = bytes + block.size * block.copies;
  }
  return bytes.low;
}

Usage Overlap::withOthers(Usage usage, Card card, size_t from, llvm::ArrayRef<Value> held) const {
  std::vector<const Running*> others;
  for (const Running& other : llvm::drop_begin(running_, std::min(from, running_.size())))
    // Two threads that peak inside one lock take turns.
    if (other.card == card &&
        llvm::none_of(other.mutexes, [&](Value mutex) { return llvm::is_contained(held, mutex); }))
      others.push_back(&other);

  // The workers that are not busy with this moment's own job take the largest of the others.
  llvm::SmallDenseMap<Value, uint64_t> busy;
  if (!pools_.empty()) {
    llvm::stable_sort(others, [](const Running* a, const Running* b) {
      return a->extra.bytes.high > b->extra.bytes.high;
    });
    if (!replayed_.empty()) ++busy[pools_.lookup(replayed_.back().id).mutex];
  }
  for (const Running* other : others) {
    uint64_t copies = other->copies;
    if (const Pool pool = pools_.lookup(other->id); pool.mutex != nullptr) {
      uint64_t& taken = busy[pool.mutex];
      copies = std::min(copies, pool.workers - std::min(taken, pool.workers));
      taken += copies;
    }
    if (copies == 0) continue;
    usage.bytes = usage.bytes + other->extra.bytes * Span::of(copies);
    for (const auto& [event, count] : other->extra.events) usage.events[event] += count;
    usage.open.insert(other->extra.open.begin(), other->extra.open.end());
  }
  return usage;
}

void Overlap::noteRelease(Cond when, const Holdings& holdings) {
  for (Replayed& one : replayed_) {
    if (history_.threads[one.id].team == nullptr) continue;
    for (const auto& [card, mark] : one.mark.marks()) {
      const uint64_t now = std::min(holdings.usage(card, when).bytes.high, mark.most);
      one.deepest[card] = std::max(one.deepest[card], (Span{0, mark.most} - Span::of(now)).high);
    }
  }
}

void Overlap::adjust(Card card, const Moment& moment, llvm::ArrayRef<const Hold*> holds,
                     const Holdings& holdings, Usage& usage) {
  std::vector<Value> held;
  std::vector<Value> ownHeld;
  for (const Hold* hold : holds) {
    if (hold->shared) continue;
    held.push_back(hold->mutex);
    if (hold->thread != 0) ownHeld.push_back(hold->mutex);
  }
  const Span alone = usage.bytes;
  if (!racing_.empty())
    usage.bytes.low = std::min(usage.bytes.low, certainBytes(card, moment, holdings));
  for (Replayed& one : replayed_)
    one.mark.see(card, withOthers(usage, card, one.runningBefore, held), moment.when, ownHeld);
  usage = withOthers(std::move(usage), card, 0, held);
  if (firstRace_ == nullptr && (usage.bytes.low != alone.low || usage.bytes.high != alone.high))
    firstRace_ = &history_.threads[racing_.empty() ? running_.front().id : *racing_.begin()].start;
}

void Overlap::raise(const llvm::MapVector<Card, Span>& extra) {
  for (Replayed& one : replayed_) {
    for (const auto& [card, bytes] : extra) {
      const Watermark::Mark mark = one.mark.marks().lookup(card);
      one.mark.see(card, {Span{0, mark.most} + bytes}, Cond(), mark.mutexes);
    }
  }
}

}  // namespace vramscope
