#pragma once

// How well a recorded stack agrees with a predicted call path. An optimiser drops frames (tail
// calls) and gives two like branches one line (merged code), and a thread's stack ends where the
// thread starts, so equality is too much to ask.

#include <compare>
#include <optional>
#include <span>

#include "analyzer/map.h"
#include "harness/trace.h"

namespace vramscope::harness {

/// Less is better, field by field.
struct Misfit {
  unsigned conflicts = 0;  ///< Stack frames on a line that the path does not have.
  unsigned lost = 0;       ///< Frames of the path that the stack lacks.
  unsigned distance = 0;   ///< How many lines the conflicting frames are off.
  unsigned folders = 0;    ///< Files of the same name in a folder of another name.
  auto operator<=>(const Misfit&) const = default;
};

/// `stack` holds the frames that lie in files of the map, innermost first. Nothing is returned when
/// the two have no file in common.
std::optional<Misfit> align(std::span<const SourceFrame* const> stack, std::span<const Frame> path);

}  // namespace vramscope::harness
