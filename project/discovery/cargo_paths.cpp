#include "project/discovery/cargo_paths.h"

#include <llvm/ADT/STLExtras.h>

#include "project/config/toml.h"

namespace vramscope {
namespace {

bool listsCrates(const std::string& key) {
  return key.ends_with("dependencies") || key == "patch" || key == "replace";
}

/// The folders that manifests lead to, each once, in the order in which they are met.
class CrateWalk {
 public:
  void add(const Path& folder) {
    if (!llvm::is_contained(folders_, folder)) folders_.push_back(folder);
  }

  /// `[patch]` may stand in a config too, where paths start beside `.cargo`.
  void addConfig(const Path& folder) {
    const Path file = folder / ".cargo" / "config.toml";
    if (isFile(file)) addPaths(Toml::parse(readText(file), file), folder, false);
  }

  std::vector<Path> find(const std::string& name) {
    std::vector<Path> found;
    for (size_t next = 0; next < folders_.size();) {
      const Path folder = folders_[next++];
      const Path file = folder / "Cargo.toml";
      if (!isFile(file)) continue;
      const Toml manifest = Toml::parse(readText(file), file);
      const Toml* package = manifest.find("package");
      if (package != nullptr && llvm::is_contained(package->stringsAt("name"), name))
        found.push_back(folder);
      addPaths(manifest, folder, false);
      if (const Toml* workspace = manifest.find("workspace"))
        for (const std::string& member : workspace->stringsAt("members"))
          addMembers(folder, member);
    }
    return found;
  }

 private:
  void addPaths(const Toml& table, const Path& folder, bool amongCrates) {
    for (const Toml& member : table.members()) {
      if (member.isTable())
        addPaths(member, folder, amongCrates || listsCrates(member.key()));
      else if (amongCrates && member.key() == "path")
        add(resolvePath(folder, member.string()));
    }
  }

  /// Each component of `pattern` may be a glob.
  void addMembers(const Path& folder, const Path& pattern) {
    if (pattern.empty()) return add(folder);
    const Path first = *pattern.begin();
    Path rest;
    for (const Path& part : llvm::drop_begin(pattern)) rest /= part;
    if (first.native().find_first_of("*?[") == std::string::npos)
      return addMembers(resolvePath(folder, first), rest);
    for (const Path& entry : listFolder(folder))
      if (matchesAny({anchorGlob(folder, first.native())}, entry)) addMembers(entry, rest);
  }

  std::vector<Path> folders_;
};

}  // namespace

std::vector<Path> findPathCrates(const std::string& name, const std::vector<Path>& starts) {
  CrateWalk walk;
  for (const Path& folder : starts) {
    walk.addConfig(folder);
    walk.add(folder);
  }
  return walk.find(name);
}

}  // namespace vramscope
