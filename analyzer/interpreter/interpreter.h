#pragma once

#include "analyzer/interpreter/attempts.h"
#include "analyzer/interpreter/call_engine.h"
#include "analyzer/interpreter/evaluator.h"
#include "analyzer/interpreter/globals.h"
#include "analyzer/interpreter/loop_engine.h"
#include "analyzer/interpreter/summary_engine.h"
#include "analyzer/summaries/summaries.h"

namespace vramscope {

/// The parts that run code. They call each other as expressions, loops and calls nest.
struct Interpreter {
  explicit Interpreter(State& state)
      : evaluator(state, *this),
        loops(state, *this),
        calls(state, *this),
        globals(state, *this),
        summaries(state, *this),
        attempts(state),
        models{state.workspace.program,
               state.run.terms,
               state.stack,
               state.flow,
               *state.inputs,
               state.store,
               state.files,
               state.recorder,
               state.threads,
               calls} {}

  Evaluator evaluator;
  LoopEngine loops;
  CallEngine calls;
  Globals globals;
  SummaryEngine summaries;
  Attempts attempts;
  ModelContext models;
};

}  // namespace vramscope
