#pragma once

// The crates that Cargo takes from folders, not from a registry or from git.

#include <string>
#include <vector>

#include "project/paths.h"

namespace vramscope {

/// The folders of the crates called `name` that are reached from the manifests and Cargo configs in
/// `starts`, through workspace members and the paths in dependencies, `[patch]` and `[replace]`.
/// Throws UserError for a manifest that is not valid.
std::vector<Path> findPathCrates(const std::string& name, const std::vector<Path>& starts);

}  // namespace vramscope
