#pragma once

// The changes that take most time out of the guarded locks, or out of each call where there are
// none. docs/plan.md describes each kind.

#include <array>
#include <vector>

#include "rules/budget.h"
#include "rules/plan/times.h"

namespace vramscope::plan {

enum class Kind : uint8_t { Hoist, Cache, Arena, Pool, Pin, Upload, DropSync };
constexpr std::string_view nameOf(Kind kind) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"hoist", "cache", "arena", "pool", "pin", "upload", "drop-sync"});
  return kNames[static_cast<size_t>(kind)];
}

struct Move {
  Kind kind = Kind::Hoist;
  std::vector<const Event*> events;
  double saves = 0;
  Amount bytes;               ///< That it keeps, pins or uploads.
  Peaks after;                ///< With the steps before it.
  bool needsEvent = false;    ///< It takes away a wait that other work may rely on.
  bool needsSync = false;     ///< It takes away the free of a buffer whose uses are not all known.
  bool isForEach = false;     ///< Each worker needs a buffer of its own.
  bool inDependency = false;  ///< The code to edit is not the project's.
};

struct Step : Move {
  std::vector<Move> alternatives;  ///< For the same events, with less memory or more gain.
};

struct Plan {
  std::vector<Priced> events;
  TimeSpent time;
  bool forLocks = false;
  bool fits = true;  ///< The program as it is keeps to the limit.
  std::vector<Step> steps;
  size_t tooLarge = 0;  ///< Events for which every move exceeds the limit.
  /// Those in whose functions no step is offered.
  std::vector<const Finding*> races;
  /// Those for whose buffers none is.
  std::vector<const Finding*> faults;
};

/// The name of its memory, without indices.
std::string bufferOf(const Event& event);

/// What a kind of step is about for an event: the host's end of a copy, else its buffer.
std::string subjectOf(Kind kind, const Event& event);
/// The line that the step edits.
const Location& lineOf(Kind kind, const Event& event);

/// The result points into the map.
Plan makePlan(const Map& map, const Room& room, size_t mostSteps);

}  // namespace vramscope::plan
