#pragma once

// How often a first use happens, in words. Names stand in backticks.

#include <string>
#include <vector>

#include "analyzer/map.h"

namespace vramscope {

/// "once for each card and key"
std::string describeOnceFor(const std::vector<OnceFor>& units);
/// "a call of `release`"
std::string describeEmptier(const Emptier& emptier);
/// "once for the process, and again after a call of `release`"
std::string describeFirstUse(const Event& event);

}  // namespace vramscope
