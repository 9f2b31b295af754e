#pragma once

// Whether the peak of requested device memory fits a card.

#include <cstdint>
#include <string>

#include "analyzer/map.h"

namespace vramscope {

/// What `workers` calls that run at one time in one process request at most. They share init and
/// first-use memory; each brings its own per-call memory. All are taken to peak together, but only
/// one is inside a lock that they share.
struct Demand {
  uint64_t atLeast = 0;
  Amount atMost;           ///< Empty when the peak has no bound.
  uint64_t shared = 0;     ///< Of the peak: counted once.
  uint64_t perWorker = 0;  ///< Of the peak: counted for each worker.
  Amount needs;            ///< The memory that the card must have, as in Footprint.
  std::string turnLock;    ///< On which they take turns; empty for none.
  uint64_t perCall = 0;    ///< What one call holds of its own, inside that lock or not.
};

Demand cardDemand(const CardPeak& card, unsigned workers);
/// Of the fullest card.
Demand deviceDemand(const Peaks& peaks, unsigned workers);
Demand deviceDemand(const Map& map, unsigned workers);

/// What a job has to fit: a budget for its requests, else a card for its footprint, else nothing.
struct Room {
  Amount budget;
  Amount card;
  uint64_t headroom = 0;
  unsigned workers = 1;

  Amount limit() const { return budget ? budget : card; }
  /// The most that is held against the limit, with the headroom.
  Amount demand(const Peaks& peaks) const;
  bool holds(const Peaks& peaks) const;
  /// Whether it would, if the requests were as low as they may be.
  bool mayHold(const Peaks& peaks) const;
};

struct BudgetVerdict {
  bool passed = false;
  Amount needed;        ///< The upper bound plus the headroom; empty when there is none.
  std::string message;  ///< One sentence with the figures, or with the inputs that are missing.
};

/// Passes when the demand's upper bound plus `headroom` is no more than `budget`.
BudgetVerdict checkBudget(const Map& map, uint64_t budget, uint64_t headroom = 0,
                          unsigned workers = 1);

}  // namespace vramscope
