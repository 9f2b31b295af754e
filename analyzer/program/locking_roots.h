#pragma once

#include <string>
#include <vector>

#include "analyzer/program/program.h"

namespace vramscope {

/// A function that nothing calls by name, and that may allocate under a lock.
struct LockingRoot {
  std::string name;
  uint64_t code = 0;  ///< A hash of all that it runs, which neither names nor lines change.
};

/// Those that the named `entries` do not lead to. What they do through an entry does not count.
std::vector<LockingRoot> findLockingRoots(const Program& program,
                                          const std::vector<std::string>& entries);

}  // namespace vramscope
