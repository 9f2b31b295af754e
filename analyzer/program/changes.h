#pragma once

// What a change to the sources leaves alone.

#include <string>
#include <vector>

#include "analyzer/program/call_sites.h"

namespace vramscope {

/// The link names, in order, of the functions that run the same code in both programs, down to the
/// last callee, and on globals that the same functions write. Places do not count.
std::vector<std::string> unchangedFunctions(const Program& before, const Program& after);

/// For each function, whether it can come to a lock that the gate has to see: one of `guarded`, or
/// any under which something may allocate.
std::vector<bool> leadsToGuardedCode(const CallSites& calls,
                                     const std::vector<std::string>& guarded);

}  // namespace vramscope
