#pragma once

// From a path to the units to parse, with their flags.

#include <optional>
#include <string>
#include <vector>

#include "analyzer/options.h"
#include "matchers/frontend.h"
#include "project/config/config.h"
#include "project/config/profile.h"

namespace vramscope {

struct Project {
  Path root;  ///< What the map's file names start from.
  const Profile* profile = nullptr;
  std::string foundBy;  ///< Where the units came from, in words.
  std::vector<UnitRequest> units;
  std::vector<SourceRoot> roots;
  std::vector<Path> files;  ///< Its own sources and headers, whether or not a unit reads them.
  std::vector<RustFile> rust;
  std::vector<Dependency> dependencies;
  std::vector<std::string> pinnedInputs;  ///< As the profile knows them for this revision.
  std::vector<std::string> warnings;
  Path toolkitHint;  ///< The CUDA headers that the project's own build uses.
  bool mentionsCuda = false;

  /// Where a file is that the map names, and its content.
  std::optional<Path> pathOf(const std::string& mapFileName) const;
  std::optional<std::string> readSource(const std::string& mapFileName) const;
};

struct ProjectRequest {
  /// A folder or a source file. This and the paths in the configs are those of the working tree.
  Path path;
  BuildConfig build;
  ScopeConfig scope;
  /// For a revision: where its copy of the working tree is.
  Relocation tree;
  /// In the gate: where the other side is. A unit that only this side has is read even when the
  /// compilation database, which describes one side at best, does not list it.
  std::optional<Relocation> otherSide;
};

/// Finds the units by the database that the config names, else by a profile, else by a database
/// nearby, else by looking at the folder. A path with nothing to read gives a project with no
/// units. Throws UserError for a missing dependency or an invalid database.
Project discoverProject(const ProjectRequest& request);

}  // namespace vramscope
