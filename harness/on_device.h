#pragma once

#include "analyzer/map.h"
#include "harness/trace.h"

namespace vramscope::harness {

/// Gives the inputs that the map leaves unset the traced card's properties, and fills in the sizes
/// that follow from them. Nothing that the map already states is changed.
Map onDevice(Map map, const Device& device);

/// The same for the card of a trace. In a loop, a formula may hold for the first turn alone, so a
/// size stays open where the first call has it and a later one does not.
Map onTracedDevice(const Map& map, const Trace& trace);

}  // namespace vramscope::harness
