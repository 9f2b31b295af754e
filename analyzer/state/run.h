#pragma once

#include <set>

#include "analyzer/program/carriers.h"
#include "analyzer/state/history.h"
#include "analyzer/state/ledger.h"
#include "analyzer/state/memory.h"
#include "analyzer/state/snapshot.h"

namespace vramscope {

/// The calls from `firstCall` on ended in no state that was not reached before them. So they stand
/// for all calls to come, provided that they also gave back as much memory as they took.
struct Fixpoint {
  uint32_t firstCall = 0;
  Snapshot before;
  Snapshot after;
  llvm::DenseSet<SymbolId> lasting;  ///< The unknowns that are the same in every call.

  /// Whether an atom tests something that each call decides anew.
  bool isFree(Terms& terms, AtomId atom) const {
    return llvm::any_of(terms.symbolsOf(atom), [&](SymbolId id) { return !lasting.contains(id); });
  }
};

/// What interpreting an entry leaves behind. Mapping and rules get it const.
struct Run {
  /// Asking about a term or a condition may intern new ones, which changes none that exists.
  mutable Terms terms;
  Memory memory;
  History history;
  Ledger ledger;
  llvm::SmallVector<Value> arguments;  ///< Of the entry's latest call.
  /// Of the count. Without one, later calls may take any amount of memory.
  std::optional<Fixpoint> fixpoint;
  bool hasNewRaces =
      false;  ///< So its figures hold for one schedule only, and it must be repeated.
  std::set<Carrier> changed;  ///< Of the survey: where the entry's calls leave state.
};

}  // namespace vramscope
