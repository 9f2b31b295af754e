#pragma once

// Sums of bytes of which each part exists on some paths only.

#include <map>

#include "analyzer/span.h"
#include "analyzer/state/run.h"

namespace vramscope {

/// The inputs for which some sequence of calls makes a condition true.
std::optional<Cond> withAnyChoices(const Run& count, Cond condition);

class Lots {
 public:
  /// Adds (1) or takes away (-1) a block.
  void add(Cond exists, Span bytes, int sign);
  /// On the paths `when`. The lower end is that of the main path, and of the sequence of calls that
  /// is found to hold most.
  Span bytes(const Run& count, Cond when) const;

 private:
  /// The blocks that exist on the same paths.
  struct Lot {
    Cond exists;
    Wide low = 0;
    Wide high = 0;
    int open = 0;  ///< How many have no upper bound.
    int blocks = 0;

    Wide most() const { return open > 0 ? Wide{Span::kOpen} : high; }
  };
  using Undecided = llvm::SmallVector<const Lot*>;

  /// The paths that hold each sum of the lots' upper bounds; none if there are too many sums.
  static std::optional<std::map<Wide, Cond>> sumsOf(const Undecided& lots, Cond when, Logic& logic);
  static Wide mostOf(const Run& count, Undecided lots, Cond when);
  static Wide mostChosen(const Run& count, Undecided lots, Cond when);

  std::map<uint32_t, Lot> lots_;
};

}  // namespace vramscope
