#pragma once

// Giving each recorded allocation, copy and sync to the event of the map that predicts it.

#include <cstdint>
#include <string>
#include <vector>

#include "analyzer/map.h"
#include "harness/trace.h"

namespace vramscope::harness {

enum class MatchedBy : uint8_t {
  Path,          ///< Every frame of the stack lies on the event's path.
  NearbyLine,    ///< The optimiser moved a frame; no call had the event's own path.
  OrderAndSize,  ///< There are no debug lines.
};

struct Match {
  const Call* call = nullptr;
  const Event* event = nullptr;  ///< Null for a call that the map does not predict.
  MatchedBy by = MatchedBy::Path;
  std::string library;  ///< Set, with no event, for a call that a closed library makes.
};

struct Matching {
  std::vector<Match> matches;  ///< For each allocation, pinning, copy and sync that succeeded.
  bool hasLines = false;       ///< Some stack has a line in a file of the map.
};

/// The trace must be symbolised. The result points into both arguments.
Matching matchCalls(const Map& map, const Trace& trace);

/// The call has a size that the event can have. False when the event's size is not known.
bool sizeFits(const Event& event, const Call& call);

/// The event's occurrences in each call of its entry after the first, as its phase has it.
Amount laterCount(const Event& event);

}  // namespace vramscope::harness
