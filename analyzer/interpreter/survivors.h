#pragma once

// What outlives a call of an entry.

#include "analyzer/state/run.h"

namespace vramscope {

/// Notes in each block whether globals or the caller keep it. `mainSlots` count as globals.
void noteSurvivors(Run& run, Round round, Value result, llvm::ArrayRef<Value> mainSlots);

/// Notes which pointers of a set-up entry's results lead to GPU memory; see Workspace::handedOut.
void publishResults(const Run& run, llvm::DenseMap<uint64_t, Space>& handedOut);

}  // namespace vramscope
