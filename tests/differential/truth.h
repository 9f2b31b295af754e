#pragma once

// What programs really do, from a native run against the stub runtime.

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "tests/differential/program.h"

namespace vramscope::test {

struct SiteTruth {
  uint64_t count = 0;
  uint64_t bytes = 0;
  uint64_t locked = 0;  ///< How many of `count` were made under the lock.
};

struct CallTruth {
  uint64_t peak = 0;          ///< With what earlier calls left.
  bool changesState = false;  ///< It leaves other memory live than it found, or allocates otherwise
                              ///< than the call before it.
  std::map<size_t, SiteTruth> sites;  ///< By index in Program::lines; only those that ran.
};

/// The first and the second call, for each of kTries; one try if no open input is read.
using Truth = std::vector<std::array<CallTruth, 2>>;

/// Compiles all the programs at once. Throws if that fails, or if one misuses the runtime.
std::vector<Truth> runNatively(std::span<const Program> programs, const std::string& flags = "");

}  // namespace vramscope::test
