#include "project/discovery/dependencies.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/VersionTuple.h>

#include <algorithm>

#include "project/config/toml.h"
#include "project/discovery/cargo_paths.h"
#include "project/discovery/sources.h"
#include "support/error.h"
#include "support/files.h"

namespace vramscope {
namespace {

Path cargoHome() {
  const std::string chosen = environment("CARGO_HOME");
  return resolvePath(".", chosen.empty() ? "~/.cargo" : chosen);
}

std::string stringAt(const Toml& table, std::string_view key) {
  const Toml* value = table.find(key);
  return value == nullptr || value->isTable() ? "" : value->string();
}

std::string versionOf(const DependencySpec& spec, const Path& copy) {
  for (const std::string& name : spec.manifests) {
    const Path file = copy / name;
    if (!isFile(file)) continue;
    const Toml manifest = Toml::parse(readText(file), file);
    const Toml* package = manifest.find("package");
    if (package != nullptr && stringAt(*package, "name") == spec.name)
      return stringAt(*package, "version");
  }
  return "";
}

/// A checkout holds the sources at its top; a published crate, in a folder of its own name.
std::optional<DependencyCopy> copyIn(const DependencySpec& spec, const Path& folder,
                                     std::string origin) {
  for (const Path& directory : {folder, folder / spec.name})
    if (isFile(directory / spec.marker))
      return DependencyCopy{{spec.name, versionOf(spec, directory), std::move(origin)},
                            resolvePath(folder, directory)};
  return std::nullopt;
}

/// Every version in Cargo's registry folders, oldest first.
std::vector<DependencyCopy> registryCopies(const DependencySpec& spec) {
  std::vector<std::pair<llvm::VersionTuple, DependencyCopy>> found;
  for (const Path& registry : listFolder(cargoHome() / "registry" / "src")) {
    for (const Path& crate : listFolder(registry)) {
      const std::string name = crate.filename();
      llvm::StringRef version = name;
      llvm::VersionTuple number;
      if (!version.consume_front(spec.name + "-") || number.tryParse(version)) continue;
      if (std::optional<DependencyCopy> copy = copyIn(spec, crate, "Cargo's registry")) {
        copy->described.version = version;
        found.emplace_back(number, std::move(*copy));
      }
    }
  }
  std::ranges::stable_sort(found, llvm::less_first());
  const auto copies = llvm::make_second_range(found);
  return {copies.begin(), copies.end()};
}

/// Cargo checks a git dependency out under the first seven digits of its commit.
std::optional<DependencyCopy> gitCheckout(const DependencySpec& spec, llvm::StringRef source) {
  const std::string commit = source.rsplit('#').second.take_front(7).str();
  for (const Path& repository : listFolder(cargoHome() / "git" / "checkouts"))
    if (auto copy = copyIn(spec, repository / commit, "Cargo's checkout of commit " + commit))
      return copy;
  return std::nullopt;
}

/// The first source file that both copies have, with other content.
std::optional<std::string> firstDifference(const Path& a, const Path& b) {
  for (const Path& file : listSources(a)) {
    std::string name = relativeName(file, a);
    if (isFile(b / name) && readFile(b / name) != readFile(file)) return name;
  }
  return std::nullopt;
}

std::string describe(const Dependency& dependency) {
  return (dependency.version.empty() ? "the copy" : dependency.version) + " from " +
         dependency.origin;
}

}  // namespace

DependencyFinder::DependencyFinder(const Profile& profile, Path root, Path sourceFolder,
                                   std::vector<std::string>& warnings)
    : root_(std::move(root)), sourceFolder_(std::move(sourceFolder)), warnings_(warnings) {
  std::vector<Path> candidates;
  for (const std::string& name : profile.lockFiles)
    candidates.push_back(resolvePath(sourceFolder_, name));
  for (const Path& folder : enclosingFolders(sourceFolder_))
    candidates.push_back(folder / "Cargo.lock");
  for (const Path& file : candidates)
    if (isFile(file) && !llvm::is_contained(lockFiles_, file)) lockFiles_.push_back(file);
  // Whoever maps the crate alone builds it alone, with its own lock file.
  std::ranges::stable_partition(lockFiles_,
                                [&](const Path& file) { return isWithin(file, root_); });
}

DependencyCopy DependencyFinder::given(const DependencySpec& spec, const Path& directory) const {
  const std::optional<DependencyCopy> copy = copyIn(spec, directory, "the folder given");
  if (!copy)
    throw UserError(directory.string() + " is no copy of " + spec.name + ": it has no " +
                    spec.marker + "; point --dep " + spec.name + "= at the top of a checkout");
  if (const std::string& version = copy->described.version;
      !spec.tag.empty() && !version.empty() && spec.tag != "v" + version)
    warnings_.push_back("the build takes " + spec.name + " " + spec.tag + ", but " +
                        describe(copy->described) + " was read");
  if (!copy->described.version.empty()) warnOfDoubts(*copy, pins(spec), {});
  return *copy;
}

std::optional<DependencyCopy> DependencyFinder::find(const DependencySpec& spec) const {
  const std::vector<Pin> pinned = pins(spec);
  std::vector<DependencyCopy> copies;
  for (const Pin& pin : pinned) {
    if (std::optional<DependencyCopy> copy = findPinned(spec, pin)) copies.push_back(*copy);
    // No other copy can stand in for a crate that the project keeps for itself.
    if (copies.empty() && pinned.front().source.empty()) return std::nullopt;
  }
  llvm::append_range(copies, checkouts(spec));
  if (copies.empty() && pinned.empty() && spec.tag.empty()) {
    const std::vector<DependencyCopy> published = registryCopies(spec);
    if (published.empty()) return std::nullopt;
    warnings_.push_back("no Cargo.lock pins " + spec.name + ", so the newest at hand was read: " +
                        describe(published.back().described));
    return published.back();
  }
  if (copies.empty()) return std::nullopt;
  warnOfDoubts(copies.front(), pinned, {copies.begin() + 1, copies.end()});
  return copies.front();
}

bool DependencyFinder::asksFor(const DependencySpec& spec, const std::string& version) const {
  const std::vector<Pin> pinned = pins(spec);
  return !pinned.empty() && pinned.front().version == version;
}

std::string DependencyFinder::howToGet(const DependencySpec& spec) const {
  const std::vector<Pin> pinned = pins(spec);
  std::string message = "cannot find the sources of " + spec.name;
  std::string clone = "git clone ";
  if (pinned.empty()) {
    message += ". Get them with:";
    if (!spec.tag.empty()) clone += "--branch " + spec.tag + " ";
  } else if (pinned.front().source.empty()) {
    return message + ": " + relativeName(pinned.front().lockFile, root_) +
           " takes them from a folder, by a path or a [patch], and no Cargo.toml leads to one that "
           "holds them. Check that folder out, or pass --dep " +
           spec.name + "=DIR";
  } else {
    const Pin& pin = pinned.front();
    const std::string manifest = relativeName(pin.lockFile.parent_path() / "Cargo.toml", root_);
    message += " " + pin.version + ", which " + relativeName(pin.lockFile, root_) +
               " pins. Get them with this, in the project's folder:\n    cargo vendor --locked "
               "--manifest-path " +
               shellQuote(manifest) + "\n  or with:";
    clone += "--branch " + shellQuote("v" + pin.version) + " ";
  }
  return message + "\n    " + clone + spec.repository + "\n  and then pass --dep " + spec.name +
         "=" + spec.name;
}

std::vector<DependencyFinder::Pin> DependencyFinder::pins(const DependencySpec& spec) const {
  std::vector<Pin> found;
  if (!spec.tag.empty()) return found;
  for (const Path& file : lockFiles_) {
    const Toml lock = Toml::parse(readText(file), relativeName(file, root_));
    const Toml* packages = lock.find("package");
    if (packages == nullptr) continue;
    for (const Toml& package : packages->items())
      if (stringAt(package, "name") == spec.name)
        found.push_back({stringAt(package, "version"), stringAt(package, "source"), file});
  }
  return found;
}

std::optional<DependencyCopy> DependencyFinder::findPinned(const DependencySpec& spec,
                                                           const Pin& pin) const {
  const auto pinnedBy = [&](std::optional<DependencyCopy> copy) {
    if (copy) copy->described.origin += ", as " + relativeName(pin.lockFile, root_) + " pins it";
    return copy;
  };
  if (pin.source.empty()) return pinnedBy(findByPath(spec, pin));
  for (const Path& folder : enclosingFolders(pin.lockFile.parent_path())) {
    for (const std::string& name : {spec.name + "-" + pin.version, spec.name}) {
      const Path crate = folder / "vendor" / name;
      std::optional<DependencyCopy> copy = copyIn(spec, crate, relativeName(crate, root_));
      if (!copy) continue;
      if (name != spec.name) copy->described.version = pin.version;
      if (copy->described.version == pin.version) return pinnedBy(copy);
    }
  }
  if (pin.source.starts_with("git+")) return pinnedBy(gitCheckout(spec, pin.source));
  for (const DependencyCopy& copy : registryCopies(spec))
    if (copy.described.version == pin.version) return pinnedBy(copy);
  return std::nullopt;
}

std::optional<DependencyCopy> DependencyFinder::findByPath(const DependencySpec& spec,
                                                           const Pin& pin) const {
  std::vector<Path> starts = enclosingFolders(pin.lockFile.parent_path());
  llvm::append_range(starts, enclosingFolders(sourceFolder_));
  std::optional<DependencyCopy> other;
  for (const Path& crate : findPathCrates(spec.name, starts)) {
    // A checkout keeps its crate in a folder below the sources.
    for (const Path& folder : enclosingFolders(crate)) {
      std::optional<DependencyCopy> copy =
          copyIn(spec, folder, "the crate in " + relativeName(crate, root_));
      if (!copy) continue;
      if (copy->described.version == pin.version) return copy;
      if (!other) other = std::move(copy);
      break;
    }
  }
  return other;
}

std::vector<DependencyCopy> DependencyFinder::checkouts(const DependencySpec& spec) const {
  std::vector<DependencyCopy> copies;
  for (const std::string& name : spec.checkouts) {
    const Path folder = (sourceFolder_ / name).lexically_normal();
    if (auto copy = copyIn(spec, folder, "the checkout in " + relativeName(folder, root_)))
      copies.push_back(std::move(*copy));
  }
  return copies;
}

void DependencyFinder::warnOfDoubts(const DependencyCopy& chosen, const std::vector<Pin>& pins,
                                    const std::vector<DependencyCopy>& others) const {
  const Dependency& read = chosen.described;
  if (!pins.empty() && pins.front().version != read.version)
    warnings_.push_back(relativeName(pins.front().lockFile, root_) + " pins " + read.name + " " +
                        pins.front().version + ", but what was read is " + describe(read));
  for (const DependencyCopy& other : others)
    if (const auto file = firstDifference(chosen.directory, other.directory))
      warnings_.push_back("copies of " + read.name + " differ, first in " + *file +
                          ". Read: " + describe(read) + ". Not read: " + describe(other.described));
}

}  // namespace vramscope
