#pragma once

// What outlives a call of an entry.

#include "analyzer/state/recorder.h"

namespace vramscope {

/// Notes in each block whether globals or the caller keep it. `mainSlots` count as globals.
void noteSurvivors(const Run& run, Recorder& recorder, Value result,
                   llvm::ArrayRef<Value> mainSlots);

/// Notes which pointers of a set-up entry's results lead to GPU memory; see Workspace::handedOut.
void publishResults(const Run& run, llvm::DenseMap<uint64_t, Space>& handedOut);

/// A turn of a loop or a call of the entry, from its beginning on.
class Iteration {
 public:
  Iteration(const Run& run, Recorder& recorder)
      : run_(run),
        recorder_(recorder),
        objects_(run.memory.size()),
        blocks_(run.history.blocks.size()),
        handles_(run.history.handles.size()),
        insertions_(run.history.insertions.size()) {}

  /// At its end on `paths`: notes what it has made and put into containers that outlive it.
  void noteRetentions(TurnId turn, Cond paths) const;

 private:
  const Run& run_;
  Recorder& recorder_;
  size_t objects_;
  size_t blocks_;
  size_t handles_;
  size_t insertions_;
};

}  // namespace vramscope
