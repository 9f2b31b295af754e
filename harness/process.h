#pragma once

#include <map>
#include <string>
#include <vector>

namespace vramscope::harness {

/// Runs a command with this process's streams, and its environment plus `variables`. A request to
/// end this process goes to the command. Returns the exit status as a shell gives it: 128 plus the
/// signal for a command that a signal ended. Throws UserError when the command cannot start.
int runCommand(const std::vector<std::string>& command,
               const std::map<std::string, std::string>& variables);

}  // namespace vramscope::harness
