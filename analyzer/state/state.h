#pragma once

#include "analyzer/state/naming.h"

namespace vramscope {

/// The parts that hold the state of one run. Each knows only those above it.
struct State {
  State(Workspace& workspace, InputCatalog& catalog, Run& run, const Policy& policy,
        MakeInputs makeInputs)
      : workspace(workspace),
        policy(policy),
        run(run),
        budget(run.terms.logic()),
        stack(workspace.program, workspace.paths),
        flow(run),
        inputs(makeInputs({run, workspace, catalog, stack})),
        store(workspace.program, run, budget, stack, flow, *inputs),
        recorder(workspace.program, policy, run, budget, stack, flow, store),
        threads({run, workspace, catalog, stack}, budget, flow, *inputs, store, recorder),
        naming({run, workspace, catalog, stack}, flow, *inputs, store, recorder, threads) {}

  Workspace& workspace;
  const Policy& policy;
  Run& run;
  Budget budget;
  CallStack stack;
  PathState flow;
  std::unique_ptr<Inputs> inputs;
  Store store;
  Recorder recorder;
  Concurrency threads;
  Naming naming;
};

}  // namespace vramscope
