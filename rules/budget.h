#pragma once

// Whether the peak of requested device memory fits a card.

#include <cstdint>
#include <string>

#include "analyzer/map.h"

namespace vramscope {

/// What `workers` calls that run at one time in one process request at most. They share init and
/// first-use memory; each brings its own per-call memory, and all are taken to peak together.
struct Demand {
  Amount bytes;            ///< Empty when the peak is not known.
  uint64_t atLeast = 0;    ///< What the known sizes alone add up to.
  uint64_t shared = 0;     ///< Of the peak: counted once.
  uint64_t perWorker = 0;  ///< Of the peak: counted for each worker.
};

Demand deviceDemand(const Map& map, unsigned workers);

struct BudgetVerdict {
  bool passed = false;
  Amount needed;        ///< The demand plus the headroom; empty when not known.
  std::string message;  ///< One sentence with the figures, or with the inputs that are missing.
};

/// Passes when the demand plus `headroom` is known and no more than `budget`.
BudgetVerdict checkBudget(const Map& map, uint64_t budget, uint64_t headroom = 0,
                          unsigned workers = 1);

}  // namespace vramscope
