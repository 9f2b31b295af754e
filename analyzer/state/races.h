#pragma once

// Finds the reads whose value depends on how threads are scheduled.
//
// A thread's body is run where it is started, so a run follows one schedule. A read is a *race* if
// another thread writes its cell and no start, join or wait orders the two. Such a read gives any
// value that the cell has had. If the write is only met after the read, the run is made again.

#include <llvm/ADT/DenseMap.h>

#include "analyzer/state/history.h"

namespace vramscope {

class Races {
 public:
  /// The range of the integers that a cell has held. It is full if the cell has held anything else.
  struct Hull {
    Wide low = 0;
    Wide high = -1;

    static Hull full() { return {kLong.min() - 1, kSize.max()}; }
    bool isFull() const { return low < kLong.min(); }
    void add(Value value);
    bool isEmpty() const { return low > high; }
    Hull join(const Hull& other) const {
      if (isEmpty() || other.isEmpty()) return isEmpty() ? other : *this;
      return {std::min(low, other.low), std::max(high, other.high)};
    }
    Hull operator+(const Hull& other) const { return {low + other.low, high + other.high}; }
    bool includes(const Hull& other) const {
      return other.isEmpty() || (low <= other.low && other.high <= high);
    }
  };
  /// By the key of the read's call path.
  using Reads = llvm::DenseMap<uint64_t, Hull>;

  /// The body of a thread begins, and ends. Objects that are born from `stamp` on are its own.
  void begin(ThreadId id, uint32_t stamp);
  void end() {
    running_.pop_back();
    ++epoch_;
  }
  void join(ThreadId id);
  /// A wait comes after what a thread did before it first signalled that object. Of several such
  /// threads that holds only for those that it `needs`, which is asked while each one is absent.
  void signal(Value object);
  void await(Value object, llvm::function_ref<bool()> needs = nullptr);
  /// What a cell that holds `value` would hold if the absent thread, if any, had not run yet.
  Value withoutAbsent(Value address, Value value, Terms& terms) const;

  /// The thread comes to a place where it matters who is first, such as one-time initialisation,
  /// and what it does there depends on `inputs`. Returns whether another thread is known to be able
  /// to come first with other inputs.
  bool contends(Value flag, uint64_t site, uint64_t inputs, const Reads& assumed);

  /// A thread that is not run may write an object from now on.
  void writeLater(ObjectId id);

  /// The thread writes through an unknown pointer that it has read from these places. That may be
  /// any pointer which another thread stores there, even one that is run later.
  void writeThrough(ObjectId id, Offsets at);
  bool isWrittenThrough(ObjectId id, Offsets at) const;

  /// Whether accesses to an object need to be told.
  bool watches(ObjectId id, const Object& object) const {
    if (object.isScalarSlot) return false;
    return object.born < threads_[running_.back()].stamp ||
           (!cells_.empty() && cells_.contains(id));
  }
  /// Returns the values that the read may give, if it is known to race.
  std::optional<Hull> read(Value address, Cond when, uint64_t site, Value value,
                           const Reads& assumed);
  enum class Write : uint8_t {
    Store,
    Update,     ///< The value is computed from the one before.
    Commuting,  ///< Likewise, but the cell ends up the same in any order of such writes.
  };
  void write(Value address, Cond when, Value before, Value value, Write how);

  /// Whether another thread has written a cell, and may really do so only later.
  bool mayBeWrittenLater(Value address) const;

  /// Adds the races to those that were `assumed`. Returns false if they were all among them.
  bool addTo(Reads& assumed) const;

  size_t checkpoint() const { return threads_.size(); }
  /// The threads that were started since then count as never started.
  void restore(size_t checkpoint);

 private:
  /// For each thread, the last of its times that is known to be past.
  using Clock = llvm::SmallDenseMap<uint32_t, uint32_t, 4>;

  struct Thread {
    Clock clock;
    uint32_t stamp = 0;
    bool isCancelled = false;
  };

  struct Access {
    uint32_t thread = 0;
    uint32_t time = 0;
    Cond when;
    uint64_t site = 0;      ///< Of a read.
    Value value = nullptr;  ///< Of a write.
    bool commutes = false;
  };

  /// What one thread has done to a cell.
  struct Share {
    Value before = nullptr;
    std::optional<Wide> step = 0;  ///< What it has added in all, if it has only added constants.
  };

  struct Cell {
    llvm::SmallDenseMap<uint32_t, Share, 1> shares;
    llvm::SmallVector<Access, 1> reads;
    llvm::SmallVector<Access, 1> writes;
    llvm::SmallDenseMap<uint64_t, Hull, 1> races;  ///< With what each has allowed for.
    Hull hull;
    Hull moves;           ///< How far down and up the writes that commute take it in all.
    uint64_t lostAt = 0;  ///< The epoch in which an unknown write has told its aliases all it can.
    bool isContested = false;  ///< Which write comes last is up to the scheduler.
  };

  /// An access at an offset that is not known is told to this one cell, and to all the others.
  static constexpr int64_t kAnyOffset = -kWholeObject;

  Access now();
  bool isUnordered(const Access& earlier) const;
  bool conflicts(const Access& earlier, Cond when) const {
    return isUnordered(earlier) && !earlier.when.excludes(when);
  }
  void merge(const Clock& other);
  const Cell* find(Value address) const;
  /// Visits the cells that an address may be, and returns its own. For a write that `isUnknown`,
  /// it visits none if they know of such a write.
  Cell& forEachAlias(Value address, llvm::function_ref<void(Cell&)> visit, bool isUnknown = false);

  std::vector<Thread> threads_ = std::vector<Thread>(1);
  std::vector<uint32_t> running_{0};
  uint64_t epoch_ = 1;  ///< Changes with the running thread, and with its clock.
  std::optional<uint32_t> absent_;
  llvm::DenseMap<ThreadId, uint32_t> numbers_;  ///< A rollback uses the ids of threads again.
  llvm::DenseMap<Value, llvm::SmallMapVector<uint32_t, Clock, 1>> signals_;
  llvm::DenseMap<ObjectId, std::map<int64_t, Cell>> cells_;
  llvm::DenseMap<ObjectId, llvm::SmallVector<std::pair<Offsets, Access>, 1>> writtenThrough_;
  /// For each once-flag or counter: each thread's first arrival, with its inputs.
  llvm::DenseMap<Value, llvm::SmallVector<std::pair<Access, uint64_t>, 1>> arrivals_;
  llvm::DenseSet<uint64_t> contended_;  ///< The sites of those that differ and are unordered.
};

}  // namespace vramscope
