#pragma once

#include <set>

#include "analyzer/program/carriers.h"
#include "analyzer/state/derivations.h"
#include "analyzer/state/history.h"
#include "analyzer/state/ledger.h"
#include "analyzer/state/memory.h"
#include "analyzer/state/snapshot.h"
#include "analyzer/state/write_log.h"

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
    return terms.dependsOn(atom, [&](SymbolId id) { return !lasting.contains(id); });
  }
};

/// A test that the inputs leave open, and the side of it that was taken.
struct Branch {
  BranchId parent = 0;
  Cond taken;
  bool isLoop = false;
};

/// Whether calls with the same inputs go on coming to a call path once the state has its fixpoint.
enum class Recurs : uint8_t {
  NotReached,
  No,
  NotYet,   ///< The last call did not come, but the state was still changing.
  Perhaps,  ///< The state was not followed well enough to tell.
  Yes,
};

struct Recurring {
  PathId path = 0;
  Action action = Action::Alloc;
  Recurs recurs = Recurs::Perhaps;
  bool isGuarded = false;  ///< It is part of one-time initialisation.
  // Of one that stops:
  unsigned laterCalls = 0;           ///< That still come there.
  bool forEachCard = false;          ///< It happens once more on another card,
  bool forEachThread = false;        ///< or on a thread that runs beside the first,
  bool forEachKey = true;            ///< or for other inputs, until those have been tried,
  std::vector<FunctionId> emptiers;  ///< or after a call of any of these.
  PathId eviction = 0;               ///< The free with which a call with other inputs makes room.
};

/// What interpreting an entry leaves behind. Mapping and rules get it const.
struct Run {
  /// Asking about a term or a condition may intern new ones, which changes none that exists.
  mutable Terms terms;
  Memory memory;
  WriteLog writes;
  std::vector<Branch> branches{Branch{}};
  const History& history = history_;
  const Ledger& ledger = ledger_;

  llvm::SmallVector<Value> arguments;  ///< Of the entry's latest call.
  /// Of the count. Without one, later calls may take any amount of memory.
  std::optional<Fixpoint> fixpoint;
  /// Its figures hold for one schedule of the threads only, and it must be repeated.
  bool hasNewRaces = false;
  bool mayHaveBound = false;  ///< Nothing else has taken the upper bound of its peak away.

  // Of the survey:
  Derivations derivations;
  /// The unknown numbers that a call found in lasting state, each with what it left in their place.
  /// That is the call with other inputs, or else the first.
  std::map<SymbolId, Value> handedOn;
  std::set<Carrier> changed;         ///< Where the entry's calls leave state.
  std::vector<Recurring> recurring;  ///< Empty if it could not afford a second call.
  bool hasSettled = false;           ///< Its second call left the state as it found it.

  /// Gives each call path the number that it has in another table.
  void renumberPaths(llvm::function_ref<void(PathId&)> renumber) {
    history_.forEachPath(renumber);
    ledger_.forEachPath(renumber);
    for (Recurring& one : recurring) {
      renumber(one.path);
      renumber(one.eviction);
    }
  }

 private:
  friend class Recorder;
  History history_;
  Ledger ledger_;
};

}  // namespace vramscope
