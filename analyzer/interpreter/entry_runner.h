#pragma once

#include <memory>

#include "analyzer/state/inputs.h"
#include "analyzer/state/policy.h"

namespace vramscope {

/// Interprets the calls of one entry into a Run. A limit ends the run, and is noted in its ledger.
class EntryRunner {
 public:
  /// `entry` is kNoFunction for static initialisation alone. `foreign` lists the globals whose
  /// values other entries decide.
  EntryRunner(Workspace& workspace, InputCatalog& catalog, const Policy& policy,
              MakeInputs makeInputs, FunctionId entry, llvm::DenseSet<ir::StringId> foreign);
  ~EntryRunner();

  /// Static initialisation, then the entry.
  void runFirstCall();
  /// Whether it has met races that it does not allow for.
  bool hasNewRaces() const;
  /// Returns false if a survey has left some phases to a run with the policy kSteady.
  bool runLaterCalls();
  /// What has been found so far.
  const Run& run() const { return *run_; }
  /// Gives up the result; the runner is then spent.
  std::unique_ptr<Run> finish();

 private:
  std::unique_ptr<Run> run_;
  std::unique_ptr<class Session> session_;
  FunctionId entry_;
};

/// The count of one entry, over all its calls and any schedule of its threads.
std::unique_ptr<Run> countEntry(Workspace& workspace, InputCatalog& catalog, FunctionId entry,
                                const llvm::DenseSet<ir::StringId>& foreign);

/// Entries that share state, and must therefore be counted in one run.
struct Library {
  struct Member {
    FunctionId function;
    bool setsUp = false;
    const InputCatalog* catalog = nullptr;  ///< From its survey; null if it had none.
  };
  std::vector<Member> members;
  llvm::DenseSet<ir::StringId> foreign;  ///< The globals that only other code writes.
  /// Those whose numbers the set-up entries leave unknown: their order decides, or the scenario.
  std::vector<ir::StringId> unsettled;
};

/// Counts every sequence of calls that begins with the set-up entries.
std::unique_ptr<Run> countSequences(Workspace& workspace, InputCatalog& catalog,
                                    const Library& library);

}  // namespace vramscope
