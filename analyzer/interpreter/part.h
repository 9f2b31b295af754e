#pragma once

#include "analyzer/state/transaction.h"

namespace vramscope {

struct Interpreter;

/// A part of the interpreter: it works on the state, and calls on the other parts.
class Part {
 public:
  Part(State& state, Interpreter& parts)
      : state_(state),
        parts_(parts),
        workspace_(state.workspace),
        program_(state.workspace.program),
        slice_(*state.workspace.slice),
        policy_(state.policy),
        terms_(state.run.terms),
        memory_(state.run.memory),
        history_(state.run.history),
        ledger_(state.run.ledger),
        budget_(state.budget),
        stack_(state.stack),
        flow_(state.flow),
        inputs_(*state.inputs),
        store_(state.store),
        recorder_(state.recorder),
        threads_(state.threads),
        naming_(state.naming) {}
  Part(const Part&) = delete;
  Part& operator=(const Part&) = delete;

 protected:
  ~Part() = default;

  State& state_;
  Interpreter& parts_;
  Workspace& workspace_;
  const Program& program_;
  const Slice& slice_;
  const Policy& policy_;
  Terms& terms_;
  Memory& memory_;
  History& history_;
  Ledger& ledger_;
  Budget& budget_;
  CallStack& stack_;
  PathState& flow_;
  Inputs& inputs_;
  Store& store_;
  Recorder& recorder_;
  Concurrency& threads_;
  Naming& naming_;
};

}  // namespace vramscope
