#pragma once

// A thread's body is replayed where the thread starts, but may run at any time until its join. The
// upper bound has all such threads at their highest together; the lower bound has none overlap.

#include "analyzer/mapping/watermark.h"

namespace vramscope {

class Overlap {
 public:
  explicit Overlap(const Run& count);

  void start(ThreadId id);
  /// Shows the thread that has just started what the cards hold.
  void seeStart(Cond when, const Holdings& holdings);
  /// Its body has been replayed. True when that adds to what the cards may hold.
  bool finish(ThreadId id, const Holdings& holdings);
  /// True when the thread had been running beside other work on memory.
  bool join(ThreadId id);
  void clear();
  /// Widens the usage of a card at `moment` by what the other threads may or may not hold.
  void adjust(Card card, const Moment& moment, llvm::ArrayRef<const Hold*> holds,
              const Holdings& holdings, Usage& usage);
  /// Memory has been freed.
  void noteRelease(Cond when, const Holdings& holdings);
  /// Later turns of a loop, in the threads that are being replayed, may hold this much more.
  void raise(const llvm::MapVector<Card, Span>& extra);
  /// The start of the first thread whose timing matters to a peak, or null.
  const Moment* firstRace() const { return firstRace_; }

 private:
  /// A thread whose body is being replayed.
  struct Replayed {
    ThreadId id;
    Watermark mark;
    size_t runningBefore;
    std::map<Card, uint64_t> deepest;  ///< For a team: the most that it has given back.
  };
  /// What a thread whose body has been replayed may still be using, on top of what it leaves.
  struct Running {
    ThreadId id;
    Card card;
    Usage extra;
    std::vector<Value> mutexes;
    uint64_t copies = 1;  ///< The threads that it stands for, each with `extra`.
  };
  /// The threads that take jobs from one queue.
  struct Pool {
    Value mutex = nullptr;
    uint64_t workers = 0;
  };

  uint32_t joinTime(ThreadId id) const;
  bool repeatsSibling(ThreadId id);
  void findPools();
  /// Adds what the running threads from the one at `from` on may hold.
  Usage withOthers(Usage usage, Card card, size_t from, llvm::ArrayRef<Value> held) const;
  /// What the card holds at `moment` however the threads are scheduled.
  uint64_t certainBytes(Card card, const Moment& moment, const Holdings& holdings) const;

  const Run& count_;
  const History& history_;
  std::vector<const Occurrence*> changes_;  ///< Of memory, in order.
  llvm::DenseMap<ObjectId, const Occurrence*> frees_;
  llvm::DenseMap<ThreadId, Pool> pools_;  ///< Of the jobs whose workers are in sight.
  std::vector<Replayed> replayed_;
  std::vector<Running> running_;
  std::set<ThreadId> racing_;  ///< Started, not joined, and working on memory while others do.
  const Moment* firstRace_ = nullptr;
};

}  // namespace vramscope
