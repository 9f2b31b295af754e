#pragma once

// Threads, locks and one-time initialisation. A thread's body runs where the thread is started;
// which locks it runs under is worked out afterwards, from the times of start, join and release.

#include "analyzer/state/recorder.h"

namespace vramscope {

class Concurrency {
 public:
  Concurrency(const Inputs::Surroundings& around, Budget& budget, PathState& flow, Inputs& inputs,
              Store& store, Recorder& recorder);

  void lock(const ir::Node& node, Value mutex, const std::string& name, bool isShared = false);
  void unlock(const ir::Node& node, Value mutex);
  /// Whether the current thread holds one.
  bool holdsLock() const;
  /// Whether any thread may.
  bool mayHoldLock() const;
  /// The indices in the history of the holds that some path has not released.
  llvm::ArrayRef<uint32_t> openHolds() const { return openHolds_; }
  /// Releases the system's mutexes that are still held and were taken from that hold on, if there
  /// are any and `isBalanced` says so.
  void releaseLeftSince(const ir::Node& node, size_t firstHold,
                        llvm::function_ref<bool()> isBalanced);
  /// Takes a call of the project's own `lock()` or `unlock()`, just run, for that of a mutex.
  void noteOwnMutex(const Call& call, size_t holdsBefore);

  /// Interprets a thread's body on the spot. Returns its handle.
  Value spawn(const ir::Node& node, bool isJob, llvm::function_ref<void()> body);
  void join(const ir::Node& node, Value handle);
  /// Joins the threads from number `first` on that `node` has started.
  void joinTeam(const ir::Node& node, size_t first);
  /// Runs a host function that a stream has been given, as a thread after the stream's earlier
  /// ones.
  void enqueue(const ir::Node& node, Value stream, llvm::function_ref<void()> body);
  /// Joins the host functions of a stream; of all streams, if that is null.
  void drain(const ir::Node& node, Value stream);
  bool onSpawnedThread() const { return recorder_.scope().thread != 0; }
  /// The queues of callables that a started thread has found empty, and so waits on.
  llvm::DenseSet<Value>& servedQueues() { return servedQueues_; }
  /// The loops that were around the start of the current thread.
  unsigned loopsAtStart() const { return loopsAtStart_; }
  bool hasPendingJobs() const { return !pendingJobs_.empty(); }

  /// Blocks until other threads have made `ready` true; null stands for the enclosing loop's test.
  void await(const ir::Node& node, llvm::function_ref<Cond()> ready);
  /// Where a loop that waits collects what its test reads.
  Store::Reads& testReads() { return testReads_; }

  /// Runs `body` on the paths where it has not run for `flag`. Of the caller's variables it uses
  /// only those at the addresses `used`.
  void once(const ir::Node& node, Value flag, ir::StringId name, llvm::ArrayRef<Value> used,
            llvm::function_ref<void()> body);
  /// Whether threads that race for a flag, or for a number from a counter, may do different
  /// things with the same outcome.
  bool tellsThreadsApart(const ir::Node& node, Value counter);
  /// Code that was not run has done that on the current paths.
  void markInitialized(Value flag) { onceDone_[flag] |= flow_.path(); }
  Cond whereInitialized(Value flag) const { return onceDone_.lookup(flag); }
  bool isOnceFlag(Value address) const { return onceDone_.contains(address); }

  /// The card that the current thread has chosen.
  Value device() { return store_.loadNumber(recorder_.scope().device, kInt, "device"); }
  void setDevice(Value card) { store_.store(recorder_.scope().device, terms_.cast(card, kInt)); }

  /// The entry has returned: nothing is held or queued any more.
  void endCall();

  struct Checkpoint {
    std::vector<std::pair<uint32_t, Hold>> openHolds;
    std::vector<ThreadId> pendingJobs;
    llvm::DenseMap<Value, Cond> onceDone;
    size_t races;
    llvm::SmallMapVector<Value, ThreadId, 1> queued;
  };
  Checkpoint checkpoint() const;
  void restore(const Checkpoint& checkpoint);

 private:
  void noteJoin(ThreadId id, const Moment& moment);
  /// A hash of what some variables hold, and of what that points to among the objects that it
  /// `enters`.
  uint64_t digestOf(llvm::ArrayRef<Value> variables, int depth,
                    llvm::function_ref<bool(ObjectId)> enters) const;

  const Program& program_;
  std::span<const std::string> guardedLocks_;
  Terms& terms_;
  Memory& memory_;
  const History& history_;
  InputCatalog& catalog_;
  const CallStack& stack_;
  Budget& budget_;
  PathState& flow_;
  Inputs& inputs_;
  Store& store_;
  Recorder& recorder_;

  std::vector<uint32_t> openHolds_;
  llvm::DenseSet<Value> ownMutexes_;  ///< The project's own, which summaries do not know.
  std::vector<ThreadId> pendingJobs_;
  llvm::SmallMapVector<Value, ThreadId, 1> queued_;  ///< By stream: its latest host function.
  Store::Reads testReads_;
  unsigned loopsAtStart_ = 0;
  ObjectId objectsAtStart_ = 0;  ///< Later ones are the current thread's own.
  llvm::DenseSet<Value> servedQueues_;
  llvm::DenseMap<Value, Cond> onceDone_;
};

}  // namespace vramscope
