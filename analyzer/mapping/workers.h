#pragma once

// What further workers add to a card. At most one of them is inside a lock that they all share, so
// the others hold only what a call holds outside it.

#include "analyzer/mapping/holdings.h"

namespace vramscope {

/// Collects the loads of one run.
class Workers {
 public:
  Workers(const EntryRuns& runs, std::span<const std::string> sharedLocks)
      : runs_(runs), sharedLocks_(sharedLocks) {}

  /// A call holds `own` on a card while it has the holds `exclusive`.
  void see(Card card, Span own, llvm::ArrayRef<const Hold*> exclusive);
  std::vector<WorkerLoad> take();

 private:
  /// What makes a mutex the same one for every worker; empty if nothing is known to.
  std::string identityOf(const Hold& hold) const;

  const EntryRuns& runs_;
  std::span<const std::string> sharedLocks_;
  llvm::DenseMap<std::pair<Value, PathId>, std::string> identities_;  ///< By mutex and line.
  std::map<std::pair<std::optional<unsigned>, std::map<std::string, std::string>>, WorkerLoad>
      loads_;
};

/// Sets `perWorker` from the loads of all entries, with the lock that saves most.
void addWorkers(CardPeak& card, std::span<const WorkerLoad> loads);

}  // namespace vramscope
