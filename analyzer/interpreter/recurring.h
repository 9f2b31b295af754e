#pragma once

// Whether calls with the same inputs go on coming to a call path. Where a summary has lost the
// state, both answers seem possible; so the question is decided on the inputs for which nothing
// that was lost matters.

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
  struct Paths {
    Cond all;
    Cond inRunTurns;  ///< Outside the turns that stand for many.
  };
  struct Record {
    Paths early;                                 ///< Before the state came to its fixpoint,
    Paths steady;                                ///< and from then on.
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
