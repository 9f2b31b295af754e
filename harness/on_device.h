#pragma once

#include "analyzer/map.h"
#include "harness/trace.h"

namespace vramscope::harness {

/// Gives the inputs that the map leaves unset the traced card's properties, and fills in the sizes
/// that follow from them. Nothing that the map already states is changed.
Map onDevice(Map map, const Device& device);

}  // namespace vramscope::harness
