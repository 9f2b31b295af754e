#pragma once

#include <string>
#include <vector>

namespace vramscope {

/// Runs the program on its arguments, without its own name, and returns the exit status. Errors
/// are printed, not thrown.
int runCommandLine(std::vector<std::string> arguments);

}  // namespace vramscope
