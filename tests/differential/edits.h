#pragma once

// Changes to generated programs, whose right verdict is known.

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "tests/differential/program.h"

namespace vramscope::test {

struct Edit {
  std::string kind;
  Program base;
  Program head;
  /// If so, the head allocates more often under the lock for some input. If not, it does just what
  /// the base does.
  bool harmful = false;
  std::string detail;
};

/// For the programs of `count` seeds, one harmless edit each and a harmful one of each kind. The
/// harmful are those of many random edits that a native run shows to be.
std::vector<Edit> generateEdits(uint64_t firstSeed, size_t count);

}  // namespace vramscope::test
