#pragma once

// The rules that read the map alone. Each is in the file of its name, and gives at most one
// finding for an event.

#include "analyzer/map.h"

namespace vramscope::notes {

std::optional<Finding> allocUnderLock(const Map& map, const Event& event);
std::optional<Finding> syncUnderLock(const Map& map, const Event& event);
std::optional<Finding> pageableCopyUnderLock(const Map& map, const Event& event);
std::optional<Finding> allocInLoop(const Map& map, const Event& event);

// notes.cpp

/// A finding at the user's line of an event, with the call path and the lock as its steps.
Finding noteOn(const Event& event, const LockState* lock, std::string rule, std::string message);
/// The event's buffer in quotes, or "memory".
std::string bufferOf(const Event& event);
/// "inside gpu_lock", or "at times inside gpu_lock".
std::string inside(const LockState& lock);

}  // namespace vramscope::notes
