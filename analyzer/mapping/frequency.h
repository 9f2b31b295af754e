#pragma once

#include "analyzer/mapping/entry_runs.h"

namespace vramscope {

/// For which inputs the survey comes to `moments`, which are those of one call path.
Frequency frequencyOf(EntryRuns& runs, llvm::ArrayRef<const Moment*> moments,
                      llvm::ArrayRef<Value> sizes = {});

}  // namespace vramscope
