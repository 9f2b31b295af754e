#pragma once

#include "analyzer/mapping/holdings.h"

namespace vramscope {

/// The highest usage of each card within a stretch of time.
class Watermark {
 public:
  struct Mark {
    Usage highest;               ///< The one with the greatest lower end.
    uint64_t most = 0;           ///< The greatest upper end,
    std::vector<Value> mutexes;  ///< and what was held then.
  };

  /// The stretch is run on these paths too.
  void cover(Cond paths) { scope_ |= paths; }
  void see(Card card, const Usage& usage, Cond when, const std::vector<Value>& mutexes = {});
  const llvm::MapVector<Card, Mark>& marks() const { return marks_; }
  /// The peaks of the code that was read.
  Peaks peaks(EntryRuns& runs, const Map& map) const;

 private:
  /// The greatest figure that every path of the scope reaches.
  uint64_t certain(const Run& count, bool pinned) const;

  Cond scope_;
  llvm::MapVector<Card, Mark> marks_;
  /// What is certainly held at some time on the paths of a condition: on a card, and on the host.
  std::array<std::map<uint32_t, std::pair<uint64_t, Cond>>, 2> reached_;
};

}  // namespace vramscope
