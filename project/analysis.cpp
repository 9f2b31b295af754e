#include "project/analysis.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <malloc.h>

#include <algorithm>

#include "analyzer/mapping/hip_names.h"
#include "analyzer/program/link.h"
#include "matchers/text_scan.h"
#include "matchers/variants.h"
#include "project/cache/map_cache.h"
#include "project/discovery/sources.h"
#include "project/discovery/toolkit.h"
#include "project/entries.h"
#include "project/unread.h"
#include "support/error.h"
#include "support/read_log.h"
#include "support/stop.h"

namespace vramscope {
namespace {

void useProfile(const Profile& profile, AnalysisOptions& options) {
  if (options.entries.empty() && options.setupEntries.empty()) {
    options.entries = profile.entries;
    options.setupEntries = profile.setupEntries;
    options.entriesOptional = true;
  }
  for (const std::string& name : profile.setupEntries)
    if (std::erase(options.entries, name) != 0) options.setupEntries.push_back(name);
  if (options.locks.empty()) options.locks = profile.locks;
  llvm::append_range(options.sharedLocks, profile.sharedLocks);
  llvm::append_range(options.hostOnly, profile.hostOnly);
}

/// The project's files that may name CUDA's memory functions.
std::vector<ProjectFile> scanFiles(const Project& project) {
  std::vector<ProjectFile> files;
  for (const Path& path : project.files) {
    const auto buffer = llvm::MemoryBuffer::getFile(path.native());
    llvm::StringRef text = buffer ? (*buffer)->getBuffer() : "";
    for (const UnitRequest& unit : project.units)
      if (const auto edited = unit.standIns.find(path); edited != unit.standIns.end())
        text = edited->second;
    if (!text.contains("cuda") && !text.contains("cuMem") && !text.contains("hip")) continue;
    ProjectFile& file = files.emplace_back(ProjectFile{relativeName(path, project.root)});
    std::string code = text.str();
    if (path.extension() == ".go") {
      // Go's own C stands in the comments above this import.
      const size_t import = text.find("import \"C\"");
      if (import == llvm::StringRef::npos) continue;
      std::ranges::replace(code.begin(), code.begin() + static_cast<ptrdiff_t>(import), '/', ' ');
      file.takesLocks = text.contains(".Lock()");
    }
    for (ApiMention& mention : scanText(code).mentions)
      file.mentions.push_back({std::move(mention.name), mention.line, mention.column});
  }
  return files;
}

/// Clang reads them, or the cache stands in for them.
void noteFiles(const Project& project, std::span<const ir::Unit> units) {
  std::set<std::string_view> names;
  for (const ir::Unit& unit : units)
    for (const ir::StringId file : unit.files) names.insert(unit.strings[file]);
  for (const std::string_view name : names)
    if (const std::optional<Path> file = project.pathOf(std::string(name))) noteRead(*file);
}

std::vector<std::vector<ir::Unit>> parseProjects(std::span<const Project* const> projects,
                                                 const RunConfig& run, bool withKernels,
                                                 const ShowProgress& progress,
                                                 const Path& cacheIfNone) {
  std::vector<UnitRequest> requests;
  for (const Project* project : projects) llvm::append_range(requests, project->units);

  FrontendOptions options = frontendOptions(run, findToolkit(run, projects.back()->toolkitHint));
  options.readsKernels = withKernels;
  if (options.cacheDirectory.empty()) options.cacheDirectory = cacheIfNone;
  const std::string total = "/" + std::to_string(requests.size()) + "] ";
  progress("[0" + total + "parsing");
  options.progress = [&](const UnitRequest& request, size_t done, bool /*cached*/) {
    progress("[" + std::to_string(done) + total + Path(request.file).filename().string());
  };
  std::vector<ir::Unit> units = readUnits(requests, options);

  std::vector<std::vector<ir::Unit>> byProject;
  auto next = std::make_move_iterator(units.begin());
  for (const Project* project : projects) {
    const auto end = next + std::ssize(project->units);
    noteFiles(*project, byProject.emplace_back(next, end));
    next = end;
  }
  return byProject;
}

void link(std::vector<ir::Unit>& units) {
  separateVariants(units);
  linkInPlace(units);
  malloc_trim(0);  // The threads of the analysis have heaps of their own.
}

Map cachedMap(const ir::Units& units, const AnalysisOptions& options, const Config& config,
              const ShowProgress& progress) {
  const MapCache cache(cacheFolder(config.run), units, options, config.scope.rules);
  if (std::optional<Map> known = cache.find()) return std::move(*known);
  progress("analysing");
  AnalysisOptions shown = options;
  shown.progress = progress;
  Map map = mapAndCheck(units, shown, config.scope.rules);
  restoreHipNames(units, map);
  if (isAskedToStop())
    map.warnings.emplace_back(
        "stopped early: what was left was summarised, so events are missing and bounds are wide");
  else
    cache.store(map);
  return map;
}

}  // namespace

Path existingPath(const std::string& operand) {
  Path path = resolvePath(".", operand);
  if (const std::error_code error =
          llvm::sys::fs::access(path.native(), llvm::sys::fs::AccessMode::Exist))
    throw UserError("cannot read " + operand + ": " + error.message());
  if (!isFolder(path) && !isSourceFile(path))
    throw UserError(operand + " is not a CUDA, C++ or C source file; give a folder or such a file");
  return path;
}

Config loadConfig(const std::optional<Path>& named, const Path& path) {
  const std::optional<Path> file = named ? named : findConfig(path);
  return file ? parseConfig(readText(*file), *file, file->parent_path()) : Config{};
}

void requireCuda(const Project& project, const Config& config, const std::string& shownPath) {
  const bool declaresAllocators = !config.scope.allocators.empty() && !project.units.empty();
  if (project.mentionsCuda || declaresAllocators) return;
  std::string message = "found no CUDA code in " + shownPath;
  if (!config.scope.exclude.empty() || !config.build.sources.empty())
    message += " that `sources` and `exclude` leave to read";
  else if (llvm::any_of(project.files, isCudaFile))
    message += " that is compiled; give the folder or the file that includes its headers";
  else
    message += ": no .cu file, and no C or C++ file that calls CUDA";
  throw UserError(message);
}

std::vector<std::vector<ir::Unit>> readProjects(std::span<const Project* const> projects,
                                                const RunConfig& run, bool withKernels,
                                                const ShowProgress& progress,
                                                const Path& cacheIfNone) {
  std::vector<std::vector<ir::Unit>> byProject =
      parseProjects(projects, run, withKernels, progress, cacheIfNone);
  llvm::for_each(byProject, link);
  return byProject;
}

ProjectCode readProject(const Project& project, const RunConfig& run, const InputValues& inputs,
                        const ShowProgress& progress) {
  ProjectCode code{std::move(
      parseProjects(std::array{&project}, run, /*withKernels=*/true, progress, {}).front())};
  code.warnings = passOverHarmlessErrors(code.units, inputs.arguments.has_value());
  link(code.units);
  return code;
}

AnalysisOptions analysisOptions(const Project& project, const ScopeConfig& scope,
                                const InputValues& inputs) {
  AnalysisOptions options{.rust = project.rust,
                          .entries = scope.entries,
                          .setupEntries = scope.setupEntries,
                          .locks = scope.locks,
                          .sharedLocks = scope.sharedLocks,
                          .settings = inputs.settings,
                          .hostOnly = scope.hostOnly,
                          .allocators = scope.allocators,
                          .files = scanFiles(project),
                          .arguments = inputs.arguments,
                          .folder = inputs.folder};
  constexpr uint64_t kLongerAllowance = 16;
  if (!scope.slice.value_or(true)) options.limits.hostSteps *= kLongerAllowance;
  for (const auto& [name, value] : kNamedLimits)
    if (const auto given = scope.limits.find(std::string(name)); given != scope.limits.end())
      options.limits.*value = given->second;
  for (const std::string& name : project.pinnedInputs)
    options.pinned.push_back({name, uint64_t{0}, "profile"});
  for (const std::string& name : scope.pinned) options.pinned.push_back({name, uint64_t{0}});
  if (project.profile != nullptr) useProfile(*project.profile, options);
  return options;
}

Map buildMap(const Project& project, const ir::Units& units, const AnalysisOptions& options,
             const Config& config, const InputValues& inputs, const ShowProgress& progress) {
  const ScopeConfig& scope = config.scope;
  Map map = cachedMap(units, options, config, progress);
  if (project.profile != nullptr) {
    map.profile = project.profile->name;
    map.unit = project.profile->unit;
  }
  if (scope.unit) map.unit = *scope.unit;
  map.scenario = inputs.scenario;
  map.device = inputs.device;
  map.timings = inputs.timings;
  map.dependencies = project.dependencies;
  for (const std::string& name : scope.sharedLocks)
    if (llvm::none_of(map.regions,
                      [&](const Region& one) { return one.lock == name || one.mutex == name; }))
      map.warnings.push_back("the shared lock " + name + " is none that the entries take");
  llvm::append_range(map.warnings, project.warnings);
  llvm::append_range(map.warnings, inputs.warnings);
  return map;
}

Map mapProject(const Project& project, const Config& config, const InputValues& inputs,
               const ShowProgress& progress) {
  const ProjectCode code = readProject(project, config.run, inputs, progress);
  AnalysisOptions options = analysisOptions(project, config.scope, inputs);
  options.looksAhead = jobCount(config.run) > 1;
  const std::optional<std::string> lost = completeProfileEntries({code.units, options});
  const StopOnInterrupt stop;
  Map map = buildMap(project, code.units, options, config, inputs, progress);
  llvm::append_range(map.warnings, code.warnings);
  if (lost)
    map.warnings.push_back("the profile's entry `" + *lost +
                           "` does not exist, so every uncalled function was followed");
  return map;
}

std::string suggestedScenario(const Project& project, const Map& map) {
  const bool wanted = map.scenario.empty() && !map.peak.device.missing.empty();
  if (!wanted || project.profile == nullptr || project.profile->scenarios.empty()) return "";
  return project.profile->scenarios.front().name;
}

RepositoryPaths repositoryPaths(const Map& map, const Project& project, const Relocation& tree) {
  const Path root = tree.undo(project.root);
  const Path top = tree.from.empty() ? checkoutTop(root).value_or(root) : tree.from;
  RepositoryPaths paths(map, relativeName(root, top));
  paths.readSource = [&project](const std::string& name) { return project.readSource(name); };
  for (const SourceRoot& source : project.roots) {
    const Path folder = tree.undo(source.directory);
    // A submodule's lines are not in the pull request's diff.
    if (isWithin(folder, top) && checkoutTop(folder).value_or(top) == top)
      paths.place(source.name, relativeName(folder, top));
  }
  return paths;
}

}  // namespace vramscope
