#pragma once

// The Rust that may call a project's code.

#include <functional>
#include <vector>

#include "project/discovery/project.h"

namespace vramscope {

/// The files of the crates in and around the project's folder, and of the crates nearby that depend
/// on those. Left out are tests, benchmarks, build scripts, the files that `isWanted` refuses, and
/// crates that build CUDA code of their own which the project's units are no part of.
std::vector<RustFile> findRust(const Project& project, bool oneFile,
                               const std::function<bool(const Path&)>& isWanted);

/// The macros and include folders that the build.rs of the crate around `folder` gives nvcc.
std::vector<std::string> flagsOfBuildScript(const Path& folder);

}  // namespace vramscope
