#pragma once

// The units of a folder that has no description of its build.

#include <string>
#include <vector>

#include "matchers/frontend.h"
#include "project/discovery/includes.h"
#include "project/paths.h"

namespace vramscope {

/// Which host files, those that never mention CUDA, are read too.
enum class HostFiles : uint8_t {
  /// Those that may call into the CUDA files: they share a folder or a header with one, or hold the
  /// only `main`.
  Related,
  All,
};

/// A unit for each of `files` that no other includes, with `flags` and the include folders that it
/// seems to need.
std::vector<UnitRequest> guessUnits(const std::vector<Path>& files,
                                    const std::vector<std::string>& flags, HostFiles hostFiles,
                                    IncludeResolver& resolver, Outlines& outlines);

}  // namespace vramscope
