#pragma once

// What is known of the driver and of the card.

#include <cstdint>

#include <span>
#include "analyzer/map.h"
#include "analyzer/options.h"

namespace vramscope::cards {

/// The figures of data/footprint.toml, which describes each.
struct Driver {
  uint64_t page = 0;
  uint64_t smallAlignment = 0;
  uint64_t poolChunk = 0;
  uint64_t pinnedForOne = 0;
  uint64_t stream = 0;
  uint64_t pendingLaunch = 0;
  uint64_t context = 0;
  uint64_t contextThreads = 0;
  uint64_t stack = 0;
  uint64_t mostStack = 0;
  uint64_t heap = 0;
  uint64_t deviceRuntime = 0;
  uint64_t mostThreads = 0;
  uint64_t likelyKernels = 0;
  uint64_t mostKernels = 0;
};
const Driver& driver();

/// The card that the inputs name; a member is empty if they do not say.
struct Hardware {
  Amount memory;
  Amount threads;      ///< That can be resident at one time.
  bool isAmd = false;  ///< Nothing is known of what its driver takes.

  uint64_t likelyThreads() const { return threads.value_or(driver().contextThreads); }
  uint64_t mostThreads() const { return threads.value_or(driver().mostThreads); }
  uint64_t leastContext() const { return threads.value_or(0) * driver().stack; }
  uint64_t likelyContext() const;
  uint64_t mostContext() const;
};
Hardware hardwareOf(std::span<const Setting> settings);

}  // namespace vramscope::cards
