#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "harness/trace.h"

namespace vramscope::harness {

struct Symbolized {
  std::vector<size_t> stacks;         ///< Those that gained source lines.
  std::vector<std::string> problems;  ///< A sentence for each binary that is missing or rebuilt.
};

/// Gives frames, inlined ones included, to the stacks that have none. A binary is looked for among
/// `binaries`, which are files or folders, and then where it ran; its build id must be the same.
/// Throws UserError when one of `binaries` is not what was traced.
Symbolized symbolize(Trace& trace, std::span<const std::filesystem::path> binaries);

}  // namespace vramscope::harness
