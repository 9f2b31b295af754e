#include "project/sides.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <malloc.h>

#include <future>

#include "project/discovery/toolkit.h"
#include "project/entries.h"
#include "project/git/snapshot.h"
#include "support/error.h"

namespace vramscope {
namespace {

constexpr size_t kShortCommit = 8;

struct ConfigFile {
  std::string text;  ///< Empty when there is no file.
  Config config;
};

/// A revision's config is read as if it stood in the working tree, so its paths may leave the
/// repository.
ConfigFile configOf(const std::optional<Path>& named, const Path& path, const Relocation& tree,
                    const std::string& revision) {
  const std::optional<Path> file = named ? tree.prefer(*named) : findConfig(tree.apply(path));
  if (!file) return {};
  const Path original = tree.undo(*file);
  const std::string name =
      original == *file ? file->string() : revision + ":" + relativeName(*file, tree.to);
  ConfigFile result{readText(*file)};
  result.config = parseConfig(result.text, name, original.parent_path());
  if (std::optional<NameOrFile>& scenario = result.config.sizes.scenario)
    if (isFile(file->parent_path() / scenario->name)) scenario->directory = file->parent_path();
  return result;
}

/// The change may tighten the policy and say how it is built, but may not look away from anything.
void reconcile(ConfigFile& base, ConfigFile& head) {
  if (base.text.empty()) {
    base.config.build = head.config.build;
    base.config.build.sources.clear();
    base.config.sizes = head.config.sizes;
    base.config.run = head.config.run;
  }
  std::vector<std::string>& sources = base.config.build.sources;
  if (!sources.empty()) llvm::append_range(sources, head.config.build.sources);
  head.config.build.sources = sources;
  base.config.gate.failOn.merge(head.config.gate.failOn);
}

Project discoverSide(const ProjectRequest& request, const std::string& name) {
  try {
    return discoverProject(request);
  } catch (const UserError& error) {
    throw UserError(request.tree.from.empty() ? error.what() : "at " + name + ": " + error.what());
  }
}

/// The `own` units, each replaced by an equal one of `others` if there is one, and then emptied.
ir::Units sharingEqual(std::vector<ir::Unit>& own, const std::vector<ir::Unit>& others) {
  llvm::StringMap<const ir::Unit*> byFile;
  for (const ir::Unit& unit : others) byFile.try_emplace(unit.file, &unit);
  ir::Units units;
  for (ir::Unit& unit : own) {
    const ir::Unit* twin = byFile.lookup(unit.file);
    const bool equal = twin != nullptr && *twin == unit;
    units.emplace_back(equal ? *twin : unit);
    if (equal) unit = {};
  }
  malloc_trim(0);  // The other side's thread has a heap of its own.
  return units;
}

class SideMapper {
 public:
  SideMapper(const SidesRequest& request, const ScratchFolder& scratch,
             const ShowProgress& progress)
      : request_(request),
        scratch_(scratch),
        progress_(progress),
        path_(request.path),
        basePath_(path_) {}

  Sides run() {
    unpack();
    readConfigs();
    discover();
    analyze();
    return std::move(sides_);
  }

 private:
  void unpack() {
    const Repository repository = Repository::holding(path_, scratch_);
    const std::string baseCommit =
        repository.mergeBase(request_.base, request_.head.value_or("HEAD"));
    const std::string headCommit = request_.head ? repository.commit(*request_.head) : "";
    baseName_ = baseCommit.substr(0, kShortCommit);
    sides_.base.tree = writeSnapshot(repository, baseCommit, scratch_.path() / "base");
    if (!headCommit.empty())
      sides_.head.tree = writeSnapshot(repository, headCommit, scratch_.path() / "head");
    if (isFile(sides_.head.tree.apply(path_)) && !isFile(sides_.base.tree.apply(path_)))
      basePath_ = repository.top() / repository.formerName(relativeName(path_, repository.top()),
                                                           baseCommit, headCommit);
  }

  void readConfigs() {
    ConfigFile base = configOf(request_.configFile, basePath_, sides_.base.tree, baseName_);
    ConfigFile head =
        configOf(request_.configFile, path_, sides_.head.tree, request_.head.value_or(""));
    if (base.text != head.text)
      sides_.notes.emplace_back(
          "The change edits the config. The base's sets the policy; new "
          "flags, dependencies and `fail_on` limits apply at once.");
    reconcile(base, head);
    sides_.policy = overlay(std::move(base.config), request_.overrides);
    headBuild_ = overlay(head.config, request_.overrides).build;
    sides_.proposedLocks = head.config.scope.locks;
  }

  void discover() {
    auto& [base, head, policy, proposedLocks, notes] = sides_;
    head.project = discoverSide({path_, headBuild_, policy.scope, head.tree, base.tree},
                                request_.head.value_or(""));
    requireCuda(head.project, policy, request_.shownPath);
    base.project =
        discoverSide({basePath_, policy.build, policy.scope, base.tree, head.tree}, baseName_);
    if (base.project.units.empty()) notes.emplace_back("The base has no CUDA code at this path.");
    // Whatever the change does to the layout, one profile's entries and locks serve both sides.
    if (!base.project.units.empty() && head.project.profile == nullptr)
      head.project.profile = base.project.profile;
    if (base.project.units.empty()) base.project.profile = head.project.profile;
  }

  void chooseEntries(const EntryChoice& base, const EntryChoice& head, std::launch launch) {
    std::future<void> linking = std::async(launch, [&] { base.definitions(); });
    head.definitions();
    linking.get();
    alignEntries(base, head);
    if (!base.units.empty() && replaceLostEntry(base)) replaceLostEntry(head);
    addLockingEntries(base);
    addLockingEntries(head);
    addChangedLockingRoots(base, head);
    const Config& policy = sides_.policy;
    if (policy.gate.failOn.empty() && !policy.sizes.budget && leaveOutUnchanged(base, head))
      sides_.notes.emplace_back(
          "The program is large, so entries were left out if the change does not touch their code "
          "and they lead to no guarded lock. The peaks and counts here are those of the rest.");
  }

  void analyze() {
    auto& [base, head, policy, proposedLocks, notes] = sides_;
    const InputValues inputs = resolveInputs(policy.sizes, head.project.profile);
    // Even with the cache off, a unit that both sides share is parsed once. Only findings and the
    // footprint need the kernels.
    auto read =
        readProjects(std::array<const Project*, 2>{&base.project, &head.project}, policy.run,
                     policy.gate.failOn.contains(gate::Limit::NewFinding) || policy.sizes.budget,
                     progress_, scratch_.path() / "cache");
    const std::array<ir::Units, 2> units = {read[0], sharingEqual(read[1], read[0])};

    AnalysisOptions before = analysisOptions(base.project, policy.scope, inputs);
    AnalysisOptions after = analysisOptions(head.project, policy.scope, inputs);
    if (!after.locks.empty()) llvm::append_range(after.locks, proposedLocks);
    const auto launch = jobCount(policy.run) > 1 ? std::launch::async : std::launch::deferred;
    chooseEntries({units[0], before}, {units[1], after}, launch);

    std::future<Map> baseMap = std::async(launch, [&] {
      return units[0].empty() ? Map()
                              : buildMap(base.project, units[0], before, policy, inputs, progress_);
    });
    head.map = buildMap(head.project, units[1], after, policy, inputs, progress_);
    base.map = baseMap.get();
  }

  const SidesRequest& request_;
  const ScratchFolder& scratch_;
  const ShowProgress& progress_;
  Path path_;
  Path basePath_;  ///< Differs when PATH is a file that the change renames.
  std::string baseName_;
  BuildConfig headBuild_;
  Sides sides_;
};

}  // namespace

Sides mapSides(const SidesRequest& request, const ScratchFolder& scratch,
               const ShowProgress& progress) {
  return SideMapper(request, scratch, progress).run();
}

}  // namespace vramscope
