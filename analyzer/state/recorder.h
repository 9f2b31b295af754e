#pragma once

// Writes the history and the ledger: occurrences, gaps, faults, and the ends of paths.

#include "analyzer/state/budget.h"
#include "analyzer/state/policy.h"
#include "analyzer/state/store.h"

namespace vramscope {

class Recorder {
 public:
  /// What each Moment says besides its place and condition. Whoever begins one of these sets it.
  struct Scope {
    ThreadId thread = 0;
    TurnId turn = 0;
    Round round = Round::StaticInit;
    ir::StringId once = 0;
    TurnId onceTurn = 0;
    uint32_t callback = 0;
  };

  Recorder(const Program& program, const Policy& policy, Run& run, Budget& budget,
           const CallStack& stack, PathState& flow, Store& store);

  History& history() { return history_; }
  Scope& scope() { return scope_; }
  bool keepsEvidence() const { return policy_.keepsEvidence; }

  Moment now(const ir::Node& node);
  /// Throws BudgetExceeded when the history is full.
  Occurrence& record(const ir::Node& node, Action action);
  void recordLeave(const ir::Node& node, llvm::StringRef what);
  /// Notes that host code reads or writes through `pointer`, if that may be a freed block.
  void noteHostAccess(const ir::Node& node, Value pointer);
  void reportGap(const ir::Node& node, GapKind kind, std::string subject, std::string message);

  /// The paths on which the call at `node` fails. False unless failures are explored, and once a
  /// call site has had its share of faults.
  Cond fault(const ir::Node& node, bool acquires);
  /// Takes the current paths off the main path. False when that would leave none.
  bool markFailure(const ir::Node& node, llvm::StringRef what);
  /// Ends the current paths; `failure` tells an abort from an orderly exit.
  void halt(const ir::Node& node, bool failure);

 private:
  const Program& program_;
  const Policy& policy_;
  Terms& terms_;
  const Memory& memory_;
  History& history_;
  Ledger& ledger_;
  Budget& budget_;
  const CallStack& stack_;
  PathState& flow_;
  Store& store_;
  Scope scope_;
  uint32_t epoch_ = 0;  ///< Counts allocations, frees and pinnings.
  llvm::DenseMap<std::pair<uint32_t, uint32_t>, uint8_t> faultsAt_;
  llvm::DenseSet<PathId> allocationPaths_;
  llvm::DenseSet<PathId> eventPaths_;
  llvm::DenseSet<PathId> gapPaths_;
  llvm::DenseSet<std::pair<PathId, ObjectId>> hostAccesses_;
};

}  // namespace vramscope
