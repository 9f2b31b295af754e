#pragma once

// The largest value of an input that fits. The peak need not grow with the value, so the search
// goes on beyond the first that is too large; docs/footprint.md says how far.

#include <functional>
#include <map>

#include "analyzer/mapping/sweep.h"
#include "rules/budget.h"

namespace vramscope::plan {

struct Range {
  uint64_t low = 1;
  uint64_t high = 0;
  bool chosen = false;  ///< By the user, so that all of it is of interest.
};

struct Probe {
  Trial trial;
  Amount demand;
  bool fits = false;
  /// It does not fit for certain, but would if what is not known were small.
  bool isOpen = false;

  /// The program does its work, with the sizes that were meant.
  bool works() const { return !trial.wraps && trial.refusal.empty(); }
};

struct Fit {
  std::map<uint64_t, Probe> probes;
  Amount largest;
  uint64_t searchedTo = 0;
  bool exhaustive = false;  ///< Every value from `largest` to `searchedTo` was tried.

  /// The value after the largest; when nothing fits, the one that comes nearest. Null for none.
  const std::pair<const uint64_t, Probe>* next() const;
  /// Whether it is known that the next value does not fit.
  bool isDecided() const { return next() == nullptr || !next()->second.isOpen; }
};

/// Once the answer is found, larger values are tried until all trials have cost `steps`.
Fit findLargest(const std::function<Trial(uint64_t)>& count, const Room& room, const Range& range,
                uint64_t steps);

}  // namespace vramscope::plan
