#pragma once

// The steps from a command line to a map, which the commands share.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analyzer/ir/unit.h"
#include "cli/config/scenario.h"
#include "cli/invocation.h"
#include "cli/project/project.h"
#include "reports/repository_paths.h"

namespace vramscope {

/// PATH, resolved. Throws UserError when it does not exist.
Path existingPath(const std::string& operand);

/// The command line's options as a config, with the compiler flags after `--`, and with globs
/// anchored at `path`.
Config commandLineConfig(const Invocation& invocation, const Path& path);

/// The config that `--config` names, else the nearest to `path`, else the defaults.
Config loadConfig(const Invocation& invocation, const Path& path);

/// Throws UserError when the project has nothing that could use a GPU.
void requireCuda(const Project& project, const Config& config, const std::string& shownPath);

/// The units of each project. They are parsed together, so that all processors are busy.
std::vector<std::vector<ir::Unit>> readProjects(std::span<const Project* const> projects,
                                                const RunConfig& run, const Path& cacheIfNone = {});

/// What the config says, completed from the project's profile.
AnalysisOptions analysisOptions(const Project& project, const ScopeConfig& scope,
                                const InputValues& inputs);

/// Analyses the units, or takes the result from the cache. Several threads may call it at once.
Map buildMap(const Project& project, std::span<const ir::Unit> units,
             const AnalysisOptions& options, const Config& config, const InputValues& inputs);

/// Maps one project from its sources.
Map mapProject(const Project& project, const Config& config, const InputValues& inputs);

/// The profile's scenario, if the map has none and its peak needs one; else empty.
std::string suggestedScenario(const Project& project, const Map& map);

/// Prints a map's parse errors, unless a report has shown them, and how to fix them. Returns
/// whether it has any.
bool printParseErrors(const Map& map, const Project& project, bool errorsShown = false);

/// Where the project's files are in the git checkout that holds it. `tree` is its revision's.
RepositoryPaths repositoryPaths(const Map& map, const Project& project,
                                const Relocation& tree = {});

}  // namespace vramscope
