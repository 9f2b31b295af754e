#pragma once

#include "analyzer/map.h"
#include "project/discovery/project.h"

namespace vramscope {

/// Prints a map's parse errors, unless a report has shown them, and how to fix them. Returns
/// whether it has any.
bool printParseErrors(const Map& map, const Project& project, bool errorsShown = false);

}  // namespace vramscope
