#pragma once

// Makes the two runs of an entry. Each has a thread and a workspace of its own, so the entries of a
// program can run side by side and still give the map that they would give in turn.

#include <optional>

#include "analyzer/mapping/entry_runs.h"
#include "support/fault.h"

namespace vramscope {

class Running {
 public:
  /// Starts the runs. `foreign` lists the globals whose values other entries decide.
  Running(const Workspace& shared, FunctionId entry, const std::string& name,
          llvm::DenseSet<ir::StringId> foreign);

  const llvm::DenseSet<ir::StringId>& foreign() const { return foreign_; }
  /// Whether the entries that were mapped since its start have left anything that it should know.
  bool isStale(const Workspace& shared) const;
  /// Waits for the runs, and adds their paths and what they have learnt to `shared`.
  Interpretation finish(Workspace& shared);
  /// What the survey told the counting run. Call after `finish`.
  InputCatalog takeCatalog() { return std::move(told_); }

 private:
  void run();
  void settlePhases();

  FunctionId entry_;
  llvm::DenseSet<ir::StringId> foreign_;
  Scenario scenario_;
  Workspace forSurvey_;
  Workspace forCount_;
  InputCatalog told_;
  InputCatalog noted_;  ///< By the counting run.
  InputCatalog catalog_;
  std::unique_ptr<Run> surveyed_;
  std::unique_ptr<Run> counted_;
  Worker worker_;
};

/// The counting run alone, with the survey's catalog. The result's survey is empty.
Interpretation recount(Workspace& workspace, FunctionId entry,
                       const llvm::DenseSet<ir::StringId>& foreign, InputCatalog catalog);

}  // namespace vramscope
