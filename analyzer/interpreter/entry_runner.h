#pragma once

#include <memory>

#include "analyzer/state/inputs.h"
#include "analyzer/state/policy.h"

namespace vramscope {

/// Interprets the rounds of one entry into a Run. A limit ends the run, and is noted in its ledger.
class EntryRunner {
 public:
  /// `entry` is kNoFunction for static initialisation alone. `foreign` lists the globals whose
  /// values other entries decide.
  EntryRunner(Workspace& workspace, InputCatalog& catalog, const Policy& policy,
              MakeInputs makeInputs, FunctionId entry, llvm::DenseSet<ir::StringId> foreign);
  ~EntryRunner();

  /// Static initialisation, then the entry.
  void runFirstCall();
  void runLaterCalls();
  /// What has been found so far.
  const Run& run() const { return *run_; }
  /// Gives up the result; the runner is then spent.
  std::unique_ptr<Run> finish();

 private:
  class Rounds;

  std::unique_ptr<Run> run_;
  std::unique_ptr<Rounds> rounds_;
};

}  // namespace vramscope
