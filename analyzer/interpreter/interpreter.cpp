// Hands each part of the interpreter what it uses.

#include "analyzer/interpreter/interpreter.h"

namespace vramscope {

Evaluator::Evaluator(State& state, Interpreter& parts)
    : program_(state.workspace.program),
      policy_(state.policy),
      terms_(state.run.terms),
      memory_(state.run.memory),
      history_(state.run.history),
      budget_(state.budget),
      stack_(state.stack),
      flow_(state.flow),
      inputs_(*state.inputs),
      store_(state.store),
      recorder_(state.recorder),
      threads_(state.threads),
      naming_(state.naming),
      loops_(parts.loops),
      calls_(parts.calls),
      globals_(parts.globals),
      summaries_(parts.summaries),
      models_(parts.models) {}

LoopEngine::LoopEngine(State& state, Interpreter& parts)
    : state_(state),
      workspace_(state.workspace),
      program_(state.workspace.program),
      policy_(state.policy),
      terms_(state.run.terms),
      memory_(state.run.memory),
      history_(state.run.history),
      budget_(state.budget),
      stack_(state.stack),
      flow_(state.flow),
      inputs_(*state.inputs),
      store_(state.store),
      recorder_(state.recorder),
      threads_(state.threads),
      evaluator_(parts.evaluator),
      summaries_(parts.summaries),
      attempts_(parts.attempts) {}

CallEngine::CallEngine(State& state, Interpreter& parts)
    : workspace_(state.workspace),
      program_(state.workspace.program),
      policy_(state.policy),
      terms_(state.run.terms),
      memory_(state.run.memory),
      history_(state.run.history),
      budget_(state.budget),
      stack_(state.stack),
      flow_(state.flow),
      inputs_(*state.inputs),
      store_(state.store),
      recorder_(state.recorder),
      threads_(state.threads),
      naming_(state.naming),
      evaluator_(parts.evaluator),
      loops_(parts.loops),
      globals_(parts.globals),
      summaries_(parts.summaries),
      attempts_(parts.attempts),
      models_(parts.models) {}

Globals::Globals(State& state, Interpreter& parts)
    : state_(state),
      program_(state.workspace.program),
      policy_(state.policy),
      terms_(state.run.terms),
      memory_(state.run.memory),
      history_(state.run.history),
      flow_(state.flow),
      inputs_(*state.inputs),
      store_(state.store),
      recorder_(state.recorder),
      threads_(state.threads),
      calls_(parts.calls) {}

SummaryEngine::SummaryEngine(State& state, Interpreter& parts)
    : workspace_(state.workspace),
      program_(state.workspace.program),
      terms_(state.run.terms),
      memory_(state.run.memory),
      history_(state.run.history),
      budget_(state.budget),
      stack_(state.stack),
      flow_(state.flow),
      inputs_(*state.inputs),
      store_(state.store),
      recorder_(state.recorder),
      threads_(state.threads),
      evaluator_(parts.evaluator),
      calls_(parts.calls),
      globals_(parts.globals),
      models_(parts.models),
      countsTurns_(state.policy.countsTurns) {}

}  // namespace vramscope
