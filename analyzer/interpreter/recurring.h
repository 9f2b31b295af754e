#pragma once

// Whether calls with the same inputs go on coming to a call path. They stop only if no later call
// can come there. They surely go on if, for some inputs, nothing that a summary has lost matters.

#include <map>

#include "analyzer/state/run.h"

namespace vramscope {

/// The inputs for which a condition holds whatever a run with repeated inputs has lost.
Cond surely(const Run& run, Cond condition);
/// Whether there are such inputs that lead from one state to another.
bool surelyChanges(const Run& run, const Snapshot& before, const Snapshot& after);

/// Whether two of them can happen in one run, on different cards.
bool areOnSeveralCards(const Run& run, llvm::ArrayRef<const Occurrence*> occurrences);

/// The paths on which the calls so far came to each call path.
class Visits {
 public:
  using Key = std::pair<PathId, Action>;
  struct Record {
    Cond early;                                  ///< Before the state came to its fixpoint,
    Cond steady;                                 ///< and from then on.
    llvm::SmallVector<const Occurrence*> first;  ///< The early ones.
  };

  /// The calls from `firstSteady` on stand for all later ones.
  Visits(const Run& run, uint32_t firstSteady);

  const std::map<Key, Record>& all() const { return records_; }
  Recurs judge(const Record& record) const;

 private:
  const Run& run_;
  std::map<Key, Record> records_;
};

}  // namespace vramscope
