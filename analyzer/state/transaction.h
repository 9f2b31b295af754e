#pragma once

#include "analyzer/state/state.h"

namespace vramscope {

/// A part of a run, within one activation, that can be undone. It is kept unless `rollback` is
/// called. Terms, conditions and the steps that were spent stay either way.
class Transaction {
 public:
  explicit Transaction(State& state)
      : state_(state),
        frame_(state.stack.top()),
        flow_(state.flow.checkpoint()),
        branch_(state.flow.currentBranch()),
        recorder_(state.recorder.checkpoint()),
        threads_(state.threads.checkpoint()),
        unknowns_(state.inputs->checkpoint()),
        overwrites_(state.run.derivations.checkpoint()),
        crashes_(state.store.log().crashes),
        journal_(state.store.journalSize()),
        results_(frame_.results.size()),
        returned_(frame_.returned),
        breakables_(frame_.breakables),
        jumps_(frame_.jumps) {
    state.run.memory.checkpoint();
  }
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction() {
    if (open_) state_.run.memory.commit();
  }

  /// The size of the journal of writes when it began.
  size_t journalStart() const { return journal_; }

  void rollback() {
    open_ = false;
    state_.run.memory.rollback();
    state_.flow.restore(flow_);
    state_.flow.currentBranch() = branch_;
    state_.recorder.restore(recorder_);
    state_.threads.restore(threads_);
    state_.inputs->restore(unknowns_);
    state_.run.derivations.restore(overwrites_);
    state_.store.log().crashes = crashes_;
    state_.store.trimJournal(journal_);
    frame_.results.resize(results_);
    frame_.returned = returned_;
    frame_.breakables = breakables_;
    frame_.jumps = jumps_;
  }

 private:
  State& state_;
  Activation& frame_;
  PathState::Checkpoint flow_;
  BranchId branch_;
  Recorder::Checkpoint recorder_;
  Concurrency::Checkpoint threads_;
  size_t unknowns_;
  size_t overwrites_;
  Cond crashes_;
  size_t journal_;
  size_t results_;
  Cond returned_;
  llvm::SmallVector<Breakable, 2> breakables_;
  std::map<int64_t, Cond> jumps_;
  bool open_ = true;
};

}  // namespace vramscope
