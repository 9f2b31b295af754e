#pragma once

#include "analyzer/state/naming.h"
#include "analyzer/state/open_files.h"

namespace vramscope {

/// The parts that hold the state of one run. Each knows only those above it.
struct State {
  State(Workspace& workspace, const Limits& given, InputCatalog& catalog, Run& run,
        const Policy& policy, MakeInputs makeInputs)
      : workspace(workspace),
        limits(given),
        policy(policy),
        run(run),
        budget(run.terms.logic(), limits, policy.countsTurns ? limits.countFactor : 1),
        stack(workspace.program, workspace.paths),
        flow(run),
        inputs(makeInputs({run, workspace, catalog, stack})),
        store(workspace.program, run, budget, stack, flow, *inputs,
              policy.countsTurns ? &workspace.races : nullptr),
        files(run.terms, flow, *inputs, store),
        recorder(workspace.program, policy, run, budget, stack, flow, store),
        threads({run, workspace, catalog, stack}, budget, flow, *inputs, store, recorder),
        naming({run, workspace, catalog, stack}, flow, *inputs, store, recorder, threads) {
    run.terms.limit(limits);
    run.memory.limit(limits);
    if (policy.keepsEvidence) run.derivations.keep();
  }

  Workspace& workspace;
  Limits limits;
  const Policy& policy;
  Run& run;
  Budget budget;
  CallStack stack;
  PathState flow;
  std::unique_ptr<Inputs> inputs;
  Store store;
  OpenFiles files;
  Recorder recorder;
  Concurrency threads;
  Naming naming;
};

}  // namespace vramscope
