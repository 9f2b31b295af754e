#pragma once

// Threads, locks and one-time initialisation. A thread's body runs where the thread is started;
// which locks it runs under is worked out afterwards, from the times of start, join and release.

#include "analyzer/state/recorder.h"

namespace vramscope {

class Concurrency {
 public:
  Concurrency(const Inputs::Surroundings& around, Budget& budget, PathState& flow, Inputs& inputs,
              Store& store, Recorder& recorder);

  void lock(const Call& call, Value mutex, const std::string& name);
  void unlock(const ir::Node& node, Value mutex);
  /// Whether the current thread holds one.
  bool holdsLock() const;
  /// The indices in the history of the holds that some path has not released.
  llvm::ArrayRef<uint32_t> openHolds() const { return openHolds_; }
  /// Takes a call of the project's own `lock()` or `unlock()`, just run, for that of a mutex.
  void noteOwnMutex(const Call& call, size_t holdsBefore);

  /// Interprets a thread's body on the spot. Returns its handle.
  Value spawn(const ir::Node& node, bool isJob, llvm::function_ref<void()> body);
  void join(const ir::Node& node, Value handle);
  bool onSpawnedThread() const { return recorder_.scope().thread != 0; }
  bool hasPendingJobs() const { return !pendingJobs_.empty(); }
  /// The current thread takes its work from a counter that others share.
  void noteSharedWork() { history_.threads[recorder_.scope().thread].sharesWork = true; }

  /// Blocks until other threads have made `ready` true; null stands for the enclosing loop's test.
  void await(const ir::Node& node, llvm::function_ref<Cond()> ready);
  /// Where a loop that waits collects what its test reads.
  Store::Reads& testReads() { return testReads_; }

  /// Runs `body` on the paths where it has not run for `flag`.
  void once(Value flag, ir::StringId name, llvm::function_ref<void()> body);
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
  };
  Checkpoint checkpoint() const;
  void restore(const Checkpoint& checkpoint);

 private:
  const Program& program_;
  std::span<const std::string> guardedLocks_;
  Terms& terms_;
  Memory& memory_;
  History& history_;
  InputCatalog& catalog_;
  const CallStack& stack_;
  Budget& budget_;
  PathState& flow_;
  Inputs& inputs_;
  Store& store_;
  Recorder& recorder_;

  std::vector<uint32_t> openHolds_;
  std::vector<ThreadId> pendingJobs_;
  Store::Reads testReads_;
  llvm::DenseMap<Value, Cond> onceDone_;
};

}  // namespace vramscope
