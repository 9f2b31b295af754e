#pragma once

// The steps from a path and a config to a map, which the commands share.

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/ir/unit.h"
#include "project/config/config.h"
#include "project/config/scenario.h"
#include "project/discovery/project.h"
#include "reports/repository_paths.h"

namespace vramscope {

/// Is told in a few words what is being done. Several threads may call it at once.
using ShowProgress = std::function<void(std::string_view)>;

/// PATH, resolved. Throws UserError when it does not exist.
Path existingPath(const std::string& operand);

/// The config in the `named` file, else the nearest to `path`, else the defaults.
Config loadConfig(const std::optional<Path>& named, const Path& path);

/// Throws UserError when the project has nothing that could use a GPU.
void requireCuda(const Project& project, const Config& config, const std::string& shownPath);

/// The units of each project, for a comparison. They are parsed together, so that all processors
/// are busy.
std::vector<std::vector<ir::Unit>> readProjects(std::span<const Project* const> projects,
                                                const RunConfig& run, bool withKernels,
                                                const ShowProgress& progress,
                                                const Path& cacheIfNone = {});

struct ProjectCode {
  std::vector<ir::Unit> units;
  std::vector<std::string> warnings;
};

/// The units of one project, without the errors that `passOverHarmlessErrors` takes out.
ProjectCode readProject(const Project& project, const RunConfig& run, const InputValues& inputs,
                        const ShowProgress& progress);

/// What the config says, completed from the project's profile.
AnalysisOptions analysisOptions(const Project& project, const ScopeConfig& scope,
                                const InputValues& inputs);

/// Analyses the units, or takes the result from the cache. Several threads may call it at once.
Map buildMap(const Project& project, const ir::Units& units, const AnalysisOptions& options,
             const Config& config, const InputValues& inputs, const ShowProgress& progress);

/// Maps one project from its sources.
Map mapProject(const Project& project, const Config& config, const InputValues& inputs,
               const ShowProgress& progress);

/// The profile's scenario, if the map has none and its peak needs one; else empty.
std::string suggestedScenario(const Project& project, const Map& map);

/// Where the project's files are in the git checkout that holds it. `tree` is its revision's.
/// The result refers to the project.
RepositoryPaths repositoryPaths(const Map& map, const Project& project,
                                const Relocation& tree = {});

}  // namespace vramscope
