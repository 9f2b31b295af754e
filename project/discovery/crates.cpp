#include "project/discovery/crates.h"

#include <llvm/ADT/STLExtras.h>

#include <map>
#include <set>

#include "matchers/text_scan.h"
#include "project/config/toml.h"
#include "project/discovery/sources.h"
#include "rust/build_script.h"
#include "support/error.h"

namespace vramscope {
namespace {

struct Crate {
  std::string name;
  std::set<std::string> dependencies;
  std::vector<Path> files;
  std::vector<Path> cudaFiles;
  std::set<std::string> features;  ///< The default ones.
  int edition = 2021;
};

/// By folder. Files outside any crate are under the folder where the search began.
using Crates = std::map<Path, Crate>;

std::string asIdentifier(std::string name) {
  std::ranges::replace(name, '-', '_');
  return name;
}

void addDependencies(const Toml& table, Crate& crate) {
  for (const Toml& member : table.members()) {
    if (!member.isTable()) continue;
    if (member.key() != "dependencies") {
      addDependencies(member, crate);
      continue;
    }
    for (const Toml& dependency : member.members()) {
      const Toml* package = dependency.isTable() ? dependency.find("package") : nullptr;
      crate.dependencies.insert(asIdentifier(package ? package->string() : dependency.key()));
    }
  }
}

void readManifest(const Path& file, Crate& crate) {
  crate.name = asIdentifier(file.parent_path().filename());
  try {
    const Toml manifest = Toml::parse(readText(file), file);
    if (const Toml* package = manifest.find("package")) {
      crate.name = asIdentifier(package->at("name").string());
      if (const Toml* edition = package->find("edition"); edition != nullptr && !edition->isTable())
        llvm::StringRef(edition->string()).getAsInteger(10, crate.edition);
    }
    addDependencies(manifest, crate);
    const Toml* features = manifest.find("features");
    for (std::vector<std::string> pending = {"default"}; features != nullptr && !pending.empty();) {
      const std::string feature = std::move(pending.back());
      pending.pop_back();
      if (crate.features.insert(feature).second)
        llvm::append_range(pending, features->stringsAt(feature));
    }
  } catch (const UserError&) {
    return;  // It may be a template or a test's sample. Its Rust is read all the same.
  }
}

void listCrates(const Path& folder, Path owner, Crates& crates) {
  if (isFile(folder / "Cargo.toml")) readManifest(folder / "Cargo.toml", crates[owner = folder]);
  for (const Path& entry : listFolder(folder)) {
    const std::string name = entry.filename();
    std::error_code error;
    if (std::filesystem::is_directory(std::filesystem::symlink_status(entry, error))) {
      const bool forTests = folder == owner && (name == "tests" || name == "benches");
      if (!forTests && !isToolFolder(entry)) listCrates(entry, owner, crates);
    } else if (isCudaFile(entry) && isUnitFile(entry)) {
      crates[owner].cudaFiles.push_back(entry);
    } else if (entry.extension() == ".rs" && name != "build.rs" && isFile(entry)) {
      crates[owner].files.push_back(entry);
    }
  }
}

/// Where the crates that depend on the project's own are looked for.
Path searchTop(const Path& root, bool oneFile) {
  Path top = oneFile ? Path() : root;
  for (const Path& folder : enclosingFolders(root))
    if (isFile(folder / "Cargo.toml")) top = checkoutTop(root).value_or(folder);
  return top;
}

}  // namespace

std::vector<std::string> flagsOfBuildScript(const Path& folder) {
  for (const Path& outer : enclosingFolders(folder)) {
    if (!isFile(outer / "Cargo.toml")) continue;
    if (!isFile(outer / "build.rs")) break;
    Crate crate;
    readManifest(outer / "Cargo.toml", crate);
    std::vector<std::string> flags = rust::cudaFlagsOf(
        {.name = "build.rs", .text = readText(outer / "build.rs")}, crate.features);
    for (std::string& flag : flags)
      if (flag.starts_with("-I")) flag = "-I" + resolvePath(outer, flag.substr(2)).string();
    return flags;
  }
  return {};
}

std::vector<RustFile> findRust(const Project& project, bool oneFile,
                               const std::function<bool(const Path&)>& isWanted) {
  const Path top = searchTop(project.root, oneFile);
  if (top.empty()) return {};
  Crates crates;
  listCrates(top, top, crates);
  std::erase_if(crates, [&](const auto& entry) {
    const auto isWithinCrate = [&](const UnitRequest& unit) {
      return isWithin(unit.file, entry.first);
    };
    return !entry.second.cudaFiles.empty() && llvm::none_of(project.units, isWithinCrate);
  });

  std::set<Path> chosen;
  std::set<std::string> names;
  for (size_t before = SIZE_MAX; before != chosen.size();) {
    before = chosen.size();
    for (const auto& [folder, crate] : crates) {
      const bool isOwn =
          isWithin(folder, project.root) || (isWithin(project.root, folder) && !crate.name.empty());
      if (!isOwn &&
          llvm::none_of(crate.dependencies, [&](const auto& one) { return names.contains(one); }))
        continue;
      chosen.insert(folder);
      names.insert(crate.name);
    }
  }
  std::vector<RustFile> files;
  for (const Path& folder : chosen)
    for (const Path& file : crates[folder].files)
      if (isWanted(file))
        files.push_back({.name = relativeName(file, project.root),
                         .crate = crates[folder].name,
                         .text = readText(file),
                         .edition = crates[folder].edition});
  // Rust's comments are those of C++.
  for (RustFile& file : files)
    if (file.text.find("vramscope:") != std::string::npos)
      file.allowances = scanText(file.text).allowances;
  return files;
}

}  // namespace vramscope
