#pragma once

// An entry's steady state, found by calling it with the same unknown inputs until its state has a
// fixpoint. Then one thing at a time is changed, to see what makes a first use happen again.

#include "analyzer/interpreter/entry_caller.h"

namespace vramscope {

/// Makes the survey's second call, and fills in History::recurring from it. Returns false if that
/// leaves a question open, which only `settleSteadyState` can answer.
bool glimpseSteadyState(State& state, EntryCaller& caller, FunctionId entry);

/// After the first call of a run of its own: fills in History::recurring from the fixpoint.
void settleSteadyState(State& state, EntryCaller& caller, FunctionId entry);

}  // namespace vramscope
