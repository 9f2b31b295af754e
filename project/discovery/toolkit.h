#pragma once

// What this machine offers the front end: CUDA's headers, a cache folder and processors.

#include "matchers/frontend.h"
#include "project/config/config.h"

namespace vramscope {

/// The folder with cuda_runtime.h: the configured toolkit's, else `hint` (the build's own), else
/// that of CUDA_HOME, CUDA_PATH, the nvcc on PATH or a usual place. Empty when there is none, or
/// when `run` asks for none. Throws UserError when the configured folder is no toolkit.
Path findToolkit(const RunConfig& run, const Path& hint);

/// Empty when `run` asks for no cache, or there is no place for one.
Path cacheFolder(const RunConfig& run);

unsigned jobCount(const RunConfig& run);

/// Everything but `progress`.
FrontendOptions frontendOptions(const RunConfig& run, const Path& toolkitInclude);

}  // namespace vramscope
