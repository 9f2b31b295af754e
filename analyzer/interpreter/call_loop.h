#pragma once

// A library's hot entries are the body of a loop of unknown length. Its turns are run until one
// ends in no state that an earlier one had not reached. While they are cheap they are run as they
// come, so that a ring can fill; after that, what still changes is widened.

#include "analyzer/interpreter/entry_caller.h"
#include "analyzer/state/widening.h"

namespace vramscope {

class CallLoop {
 public:
  /// The present state is the first that later ones are compared with.
  CallLoop(State& state, EntryCaller& caller, const ir::Node& site);

  /// Ends a turn. Returns the fixpoint if there is one now; otherwise prepares the next turn.
  std::optional<Fixpoint> endTurn();
  /// Whether another turn is affordable, and may still bring a fixpoint.
  bool canGoOn() const;
  /// Whether the last turn made a change that is not owed to lost precision.
  bool hasSurelyChanged() const { return hasSurelyChanged_; }
  const Snapshot& latest() const { return states_.back().second; }

 private:
  Snapshot snapshot();
  /// Gives the widened locations their values in memory, and returns `state` brought up to date.
  Snapshot widened(Snapshot state);
  bool isCheap() const;

  State& state_;
  EntryCaller& caller_;
  Widening widening_;
  /// At the start of each turn, with the number of the call that begins it.
  std::vector<std::pair<uint32_t, Snapshot>> states_;
  uint64_t firstStep_;
  size_t firstNode_;
  size_t comparedNodes_ = 0;  ///< Of conditions, in all tests of inclusion.
  unsigned widenedTurns_ = 0;
  bool hasSurelyChanged_ = true;
};

}  // namespace vramscope
