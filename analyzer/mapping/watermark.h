#pragma once

#include "analyzer/mapping/holdings.h"

namespace vramscope {

/// The highest usage of each card within an interval of time.
class Watermark {
 public:
  /// What is certainly held at some time on the paths of a condition.
  using Reached = std::map<uint32_t, std::pair<uint64_t, Cond>>;
  struct Mark {
    Usage highest;               ///< The one with the greatest lower end.
    uint64_t most = 0;           ///< The greatest upper end,
    std::vector<Value> mutexes;  ///< and what was held then.
    Reached reached;
    // Of the footprint:
    uint64_t estimate = 0;
    Overhead overhead;  ///< That the estimate includes.
    uint64_t mostHeld = 0;
    uint64_t mostNeeded = 0;
    uint64_t mostManaged = 0;
  };

  /// The interval is run on these paths too.
  void cover(Cond paths) { scope_ |= paths; }
  void see(Card card, const Usage& usage, Cond when, const std::vector<Value>& mutexes = {});
  const llvm::MapVector<Card, Mark>& marks() const { return marks_; }
  /// The peaks of the code that was read.
  Peaks peaks(EntryRuns& runs, const Map& map) const;

  /// The same for each card, with what its footprint owes to the calls that were replayed.
  std::vector<CardPeak> cards(EntryRuns& runs, const Map& map) const;

 private:
  using Marks = llvm::SmallVector<const Mark*, 2>;
  /// The greatest figure that every path of the scope reaches, on one of these cards.
  uint64_t certain(const Run& count, const Marks& marks) const;
  Peak peakOf(const Marks& marks, EntryRuns& runs, const Map& map) const;

  Cond scope_;
  llvm::MapVector<Card, Mark> marks_;
};

}  // namespace vramscope
