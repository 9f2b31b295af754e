#pragma once

// The entries of a program that share state, and the one count of any sequence of their calls.
// Entries that share none are independent, so each one's own count holds whatever the others do.

#include "analyzer/mapping/totals.h"

namespace vramscope {

/// What the survey of an entry found, as far as later counts need it.
struct SurveyedEntry {
  FunctionId function;
  EntryKind kind;
  llvm::DenseSet<ir::StringId> foreign;
  InputCatalog catalog;
  std::set<Carrier> changed;
  StaticEvents events;
  std::vector<LockState> callerLocks;
  size_t total = 0;  ///< Its number in the Totals.
};

/// Gives each allocation of a count its event. One that no survey reached gets a new one.
void findEvents(EntryRuns& runs, StaticEvents events, Map& map);

/// Counts the entries that share state together, and tells `totals`. With `takesAll`, functions
/// that change that state without using the GPU may be called too. Returns the steps that it took.
uint64_t countLibraries(const Workspace& workspace, llvm::ArrayRef<SurveyedEntry> entries,
                        bool takesAll, Totals& totals, Map& map);

}  // namespace vramscope
