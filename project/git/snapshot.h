#pragma once

#include <string>

#include "project/git/repository.h"
#include "project/paths.h"

namespace vramscope {

/// Writes into the new folder `destination` what the analysis can need of the working tree as it
/// would be after `git checkout COMMIT`: the commit's sources, configs and lock files, those of its
/// submodules, and the working tree's generated and ignored sources. Throws UserError, with the
/// command that fetches it, when a submodule with CUDA code lacks its commit.
Relocation writeSnapshot(const Repository& repository, const std::string& commit,
                         const Path& destination);

}  // namespace vramscope
