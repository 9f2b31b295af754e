#include "project/discovery/project.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FormatVariadic.h>
#include "project/discovery/compiler_flags.h"
#include "project/discovery/crates.h"
#include "project/discovery/database.h"
#include "project/discovery/dependencies.h"
#include "project/discovery/folder.h"
#include "project/discovery/sources.h"
#include "project/discovery/torch.h"
#include "support/error.h"

namespace vramscope {
namespace {

/// The user's flags serve every language, but a standard belongs to one, as do the macros of nvcc's
/// switches.
void dropForeignFlags(UnitRequest& unit) {
  std::erase_if(unit.flags, [&](llvm::StringRef flag) {
    if (isCudaSwitchMacro(flag)) return unit.language != Language::Cuda;
    return flag.starts_with("-std=") && flag.contains("++") == (unit.language == Language::C);
  });
}

/// What `xxd -i` would declare for each of the files, by the header's path.
std::map<std::string, std::string> standInsFor(const Embedded& embedded, const Path& sourceFolder) {
  std::map<std::string, std::string> headers;
  const Path folder = resolvePath(sourceFolder, embedded.folder);
  for (const auto& [header, file] : embedded.headers) {
    uint64_t bytes = 0;
    if (llvm::sys::fs::file_size((folder / file).native(), bytes)) continue;
    std::string name = file;
    std::ranges::replace_if(name, [](char c) { return !llvm::isAlnum(c); }, '_');
    headers[folder / header] =
        llvm::formatv("unsigned char {0}[{1}];\nunsigned int {0}_len = {1};\n", name, bytes);
  }
  return headers;
}

class Discovery {
 public:
  explicit Discovery(const ProjectRequest& request)
      : request_(request),
        tree_(request.tree),
        path_(tree_.apply(request.path)),
        oneFile_(isFile(path_)),
        userFlags_(relocateFlags(request.build.flags, tree_)) {
    project_.root = oneFile_ ? path_.parent_path() : path_;
    project_.roots.push_back({"", project_.root});
  }

  Project run() {
    project_.profile = selectProfile(request_.scope.profile, project_.root);
    const std::optional<Path> sourceFolder = profileFolder();
    if (sourceFolder) addProfileDependencies(*sourceFolder);
    addOtherDependencies();
    listFiles();

    if (request_.build.compileCommands)
      useNamedDatabase(*request_.build.compileCommands);
    else if (sourceFolder)
      useProfile(*sourceFolder);
    else if (!useNearbyDatabase())
      useFolder();

    finishUnits();
    project_.rust = findRust(project_, oneFile_, [&](const Path& file) {
      return !isExcluded(file) && !isInDependency(file);
    });
    return std::move(project_);
  }

 private:
  /// Where the profile finds its sources, when it is the profile that supplies the units.
  std::optional<Path> profileFolder() const {
    if (project_.profile == nullptr || request_.build.compileCommands) return std::nullopt;
    return findSourceFolder(*project_.profile, project_.root);
  }

  void addDependency(const DependencyCopy& copy) {
    project_.dependencies.push_back(copy.described);
    project_.roots.push_back({copy.described.name, copy.directory});
    foreignFolders_.push_back(copy.directory);
  }

  DependencyCopy locate(const DependencySpec& spec, const Path& sourceFolder) {
    const Profile& profile = *project_.profile;
    const DependencyFinder finder(profile, project_.root, sourceFolder, project_.warnings);
    const auto& given = request_.build.dependencies;
    if (const auto named = given.find(spec.name); named != given.end())
      return finder.given(spec, tree_.prefer(named->second));
    if (std::optional<DependencyCopy> copy = finder.find(spec)) return *copy;

    std::vector<std::string> repeated;
    const DependencyFinder inWorkingTree(profile, tree_.undo(project_.root),
                                         tree_.undo(sourceFolder), repeated);
    std::optional<DependencyCopy> copy = inWorkingTree.find(spec);
    if (!copy) throw UserError(finder.howToGet(spec));
    if (!finder.asksFor(spec, copy->described.version))
      project_.warnings.push_back("the revision's own " + spec.name +
                                  " was not found, so the working tree's was read");
    return *copy;
  }

  void addProfileDependencies(const Path& sourceFolder) {
    profileFlags_ = project_.profile->flags;
    std::vector<std::pair<const DependencySpec&, DependencyCopy>> found;
    std::vector<std::string> problems;
    for (const DependencySpec& spec : project_.profile->dependencies) {
      try {
        found.emplace_back(spec, locate(spec, sourceFolder));
      } catch (const UserError& problem) {
        problems.emplace_back(problem.what());
      }
    }
    if (!problems.empty()) throw UserError(llvm::join(problems, "\nAlso: "));
    for (const auto& [spec, copy] : found) {
      addDependency(copy);
      for (const std::string& checkout : spec.checkouts)
        foreignFolders_.push_back(resolvePath(sourceFolder, checkout));
      for (const std::string& folder : spec.include)
        llvm::append_values(profileFlags_, "-I", resolvePath(copy.directory, folder).string());
      for (const std::string& file : spec.units)
        dependencyUnits_.push_back({.file = copy.directory / file,
                                    .directory = copy.directory,
                                    .language = Language::Cxx,
                                    .flags = spec.unitFlags});
    }
  }

  void addOtherDependencies() {
    for (const auto& [name, directory] : request_.build.dependencies) {
      if (name == kTorch || std::ranges::count(project_.dependencies, name, &Dependency::name) != 0)
        continue;
      const Path folder = tree_.prefer(directory);
      if (!isFolder(folder))
        throw UserError("the dependency " + name + " is not at " + directory.string() +
                        "; correct --dep or [deps] in the config");
      addDependency({{name, "", "the folder given"}, folder});
      llvm::append_range(dependencyFiles_, listSources(folder));
    }
  }

  bool isExcluded(const Path& file) const {
    return matchesAny(request_.scope.exclude, tree_.undo(file));
  }

  bool isWantedUnit(const Path& file) const {
    if (oneFile_) return true;
    const std::vector<std::string>& sources = request_.build.sources;
    return !isExcluded(file) && (sources.empty() || matchesAny(sources, tree_.undo(file)));
  }

  /// Dependencies that are kept inside the project are not part of it.
  bool isInDependency(const Path& file) const {
    return llvm::any_of(foreignFolders_, [&](const Path& folder) {
      return isWithin(file, folder) && !isWithin(project_.root, folder);
    });
  }

  void listFiles() {
    headerPool_ = oneFile_ ? std::vector{path_} : listSources(project_.root, /*withGo=*/true);
    for (const Path& file : headerPool_) {
      if (!oneFile_ && (isExcluded(file) || isInDependency(file))) continue;
      project_.files.push_back(file);
      if (oneFile_ || (isUnitFile(file) && isWantedUnit(file))) unitFiles_.push_back(file);
    }
    std::erase_if(headerPool_, [](const Path& file) { return file.extension() == ".go"; });
    llvm::append_range(headerPool_, dependencyFiles_);
  }

  void useProfile(const Path& sourceFolder) {
    const Profile& profile = *project_.profile;
    project_.foundBy = "the " + profile.name + " profile";
    if (llvm::any_of(profile.pinned.ifAnyOf,
                     [&](const std::string& file) { return isFile(sourceFolder / file); }))
      project_.pinnedInputs = profile.pinned.names;
    std::vector<std::string> flags = profileFlags_;
    if (profile.fallback && !isFile(sourceFolder / profile.fallback->unless)) {
      const Path folder = resolvePath(sourceFolder, profile.fallback->folder);
      if (isFolder(folder)) llvm::append_values(flags, "-I", sourceFolder, "-I", folder);
    }
    const std::vector<std::string> scripted = flagsOfBuildScript(sourceFolder);
    llvm::copy_if(scripted, std::back_inserter(flags), [&](const std::string& flag) {
      return !llvm::is_contained(profileFlags_, flag);
    });
    llvm::append_range(flags, userFlags_);

    std::vector<Path> files = listSources(sourceFolder);
    std::erase_if(files,
                  [&](const Path& file) { return !isUnitFile(file) || !isWantedUnit(file); });
    IncludeResolver resolver(sourceFolder, {}, outlines_);
    project_.units = guessUnits(files, flags, HostFiles::Related, resolver, outlines_);
    // The profile knows the build, so nothing is guessed.
    for (UnitRequest& unit : project_.units) {
      unit.flags = flags;
      unit.standIns = standInsFor(profile.embedded, sourceFolder);
    }
    for (UnitRequest& unit : dependencyUnits_) {
      llvm::append_range(unit.flags, profileFlags_);
      llvm::append_range(unit.flags, userFlags_);
      project_.units.push_back(std::move(unit));
    }
  }

  void useFolder() {
    project_.foundBy = oneFile_ ? "the file given" : "looking at the folder";
    // Declared allocators and chosen sources need not look like CUDA.
    const bool all =
        oneFile_ || !request_.build.sources.empty() || !request_.scope.allocators.empty();
    IncludeResolver resolver(project_.root, headerPool_, outlines_);
    std::vector<std::string> flags;
    std::set<Path> folders;
    for (const Path& file : unitFiles_)
      if (isCudaFile(file) && folders.insert(file.parent_path()).second)
        for (const std::string& flag : flagsOfBuildScript(file.parent_path()))
          if (!llvm::is_contained(flags, flag)) flags.push_back(flag);
    llvm::append_range(flags, userFlags_);
    project_.units = guessUnits(unitFiles_, flags, all ? HostFiles::All : HostFiles::Related,
                                resolver, outlines_);
  }

  void useNamedDatabase(const Path& named) {
    const Path file = isFolder(named) ? named / kDatabaseName : named;
    if (!isFile(file))
      throw UserError(file.string() +
                      " does not exist; CMake writes it with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON, "
                      "and `bear -- make` for other builds");
    if (!useDatabase(file))
      throw UserError(file.string() + " compiles nothing in " + request_.path.string() +
                      "; if it was written for another copy of the project, write it again");
  }

  bool useNearbyDatabase() {
    const std::optional<Path> file = findDatabase(tree_.undo(project_.root));
    return file && useDatabase(*file);
  }

  /// The database describes the working tree; a revision borrows it.
  bool useDatabase(const Path& file) {
    Database database = readDatabase(file, request_.path);
    if (database.units.empty()) return false;
    project_.foundBy = relativeName(file, tree_.undo(project_.root));
    project_.toolkitHint = database.toolkitInclude;
    for (UnitRequest& unit : database.units) {
      unit.file = tree_.apply(unit.file);
      unit.directory = tree_.prefer(unit.directory);
      unit.flags = relocateFlags(std::move(unit.flags), tree_);
      llvm::append_range(unit.flags, userFlags_);
      if (!isWantedUnit(unit.file)) continue;
      if (isFile(unit.file))
        project_.units.push_back(unit);
      else if (!request_.otherSide)
        project_.warnings.push_back(project_.foundBy + " lists " +
                                    relativeName(unit.file, project_.root) +
                                    ", which does not exist; have the build write it again");
    }
    // CMake's FindCUDA runs nvcc in commands that no database lists.
    const bool lacksCuda = llvm::none_of(
        database.units, [](const UnitRequest& unit) { return isCudaFile(unit.file); });
    adoptUnlistedUnits(database.units, [&](const Path& unlisted) {
      return (lacksCuda && isCudaFile(unlisted)) ||
             (request_.otherSide && !isFile(request_.otherSide->apply(tree_.undo(unlisted))));
    });
    if (!tree_.from.empty()) guessMovedFolders();
    return true;
  }

  /// A revision may keep its headers in other folders than the database says.
  void guessMovedFolders() {
    IncludeResolver resolver(project_.root, headerPool_, outlines_);
    for (UnitRequest& unit : project_.units)
      for (const Path& folder : resolver.follow(unit.file, includeFolders(unit.flags)).guessed)
        llvm::append_values(unit.flags, "-I", folder.string());
  }

  /// Each takes the flags of the listed unit that is nearest to it.
  void adoptUnlistedUnits(const std::vector<UnitRequest>& listed,
                          llvm::function_ref<bool(const Path&)> isAdopted) {
    IncludeResolver resolver(project_.root, headerPool_, outlines_);
    std::vector<Path> unlisted = unitFiles_;
    std::erase_if(unlisted, [&](const Path& file) {
      return !isAdopted(file) || std::ranges::count(listed, file.native(), &UnitRequest::file) != 0;
    });
    if (unlisted.empty()) return;
    for (UnitRequest& unit : guessUnits(unitFiles_, {}, HostFiles::Related, resolver, outlines_)) {
      if (!llvm::is_contained(unlisted, unit.file)) continue;
      const UnitRequest& nearest = *std::ranges::max_element(listed, {}, [&](const auto& other) {
        return std::tuple(other.language == unit.language, commonDepth(other.file, unit.file),
                          !isFile(other.file));
      });
      unit.flags.insert(unit.flags.begin(), nearest.flags.begin(), nearest.flags.end());
      unit.target = nearest.target;
      project_.units.push_back(std::move(unit));
    }
  }

  /// Names the checkout's headers outside PATH as `../include/x.h`, whatever folder holds it all.
  void addOuterRoots(const UnitRequest& unit) {
    const Path top = enclosingFolders(project_.root).back();
    for (const Path& folder : includeFolders(unit.flags)) {
      const auto holds = [&](const SourceRoot& root) { return isWithin(folder, root.directory); };
      if (isWithin(folder, top) && llvm::none_of(project_.roots, holds))
        project_.roots.push_back({relativeName(folder, project_.root), folder});
    }
  }

  void finishUnits() {
    for (UnitRequest& unit : project_.units) {
      dropForeignFlags(unit);
      addOuterRoots(unit);
    }
    for (UnitRequest& unit : project_.units) unit.roots = project_.roots;
    IncludeResolver resolver(project_.root, {}, outlines_);
    for (UnitRequest& unit : project_.units) {
      const Reach reach = resolver.follow(unit.file, includeFolders(unit.flags));
      project_.mentionsCuda |= isCudaFile(unit.file) || reach.mentionsCuda;
      addTorchIfNeeded(unit, reach);
    }
  }

  void addTorchIfNeeded(UnitRequest& unit, const Reach& reach) {
    const auto anyFile = [&](bool Outline::* property) {
      return outlines_.of(unit.file).*property ||
             llvm::any_of(reach.headers,
                          [&](const Path& file) { return outlines_.of(file).*property; });
    };
    if (unit.language == Language::C || !anyFile(&Outline::mayIncludeTorch)) return;
    const auto given = request_.build.dependencies.find(kTorch);
    const bool isGiven = given != request_.build.dependencies.end();
    const std::optional<Path> folder =
        findTorch(unit, isGiven ? std::optional(given->second) : std::nullopt,
                  anyFile(&Outline::includesTorch));
    if (!folder) return;
    useTorch(unit, *folder);
    if (std::ranges::count(project_.dependencies, kTorch, &Dependency::name) == 0)
      project_.dependencies.push_back(
          {kTorch, "", isGiven ? "the folder given" : "the one installed"});
  }

  const ProjectRequest& request_;
  const Relocation& tree_;
  Path path_;
  bool oneFile_;
  std::vector<std::string> userFlags_;
  std::vector<std::string> profileFlags_;
  std::vector<UnitRequest> dependencyUnits_;
  std::vector<Path> foreignFolders_;  ///< Copies of dependencies, whether they are read or not.
  std::vector<Path> dependencyFiles_;
  std::vector<Path> headerPool_;
  std::vector<Path> unitFiles_;
  Outlines outlines_;
  Project project_;
};

}  // namespace

std::optional<Path> Project::pathOf(const std::string& mapFileName) const {
  for (const SourceRoot& source : llvm::reverse(roots)) {
    llvm::StringRef name = mapFileName;
    if (!source.name.empty() && !name.consume_front(source.name + "/")) continue;
    if (Path file = Path(source.directory) / name.str(); isFile(file)) return file;
  }
  return std::nullopt;
}

std::optional<std::string> Project::readSource(const std::string& mapFileName) const {
  const std::optional<Path> file = pathOf(mapFileName);
  return file ? std::optional(readText(*file)) : std::nullopt;
}

Project discoverProject(const ProjectRequest& request) { return Discovery(request).run(); }

}  // namespace vramscope
