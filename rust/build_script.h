#pragma once

#include <set>
#include <string>
#include <vector>

#include "analyzer/options.h"

namespace vramscope::rust {

/// The `-D` and `-I` flags that a build.rs gives a builder of CUDA code, as far as they are
/// literals and certain with these Cargo features. Folders are as the script spells them.
std::vector<std::string> cudaFlagsOf(const RustFile& script, const std::set<std::string>& features);

}  // namespace vramscope::rust
