#include "project/config/profile.h"

#include <algorithm>

#include "project/config/toml.h"
#include "project/discovery/sources.h"
#include "support/error.h"
#include "support/files.h"
#include "support/resources.h"
#include "support/suggest.h"

namespace vramscope {
namespace {

DependencySpec readDependency(const Toml& table) {
  table.expectKeys({"name", "marker", "repository", "tag", "include", "units", "unit_flags",
                    "manifests", "checkouts"});
  return {.name = table.at("name").string(),
          .marker = table.at("marker").string(),
          .repository = table.at("repository").string(),
          .tag = table.find("tag") != nullptr ? table.at("tag").string() : "",
          .include = table.stringsAt("include"),
          .units = table.stringsAt("units"),
          .unitFlags = table.stringsAt("unit_flags"),
          .manifests = table.stringsAt("manifests"),
          .checkouts = table.stringsAt("checkouts")};
}

Profile readProfile(const Resource& file) {
  const Toml document = Toml::parse(file.content, std::string(file.name));
  document.expectKeys({"unit", "source_folders", "markers", "flags", "lock_files", "fallback",
                       "embedded", "dependency", "entries", "setup_entries", "locks", "host_only",
                       "shared_locks", "pinned", "implies", "scenarios"});
  Profile profile{.name = Path(file.name).stem(),
                  .unit = document.at("unit").string(),
                  .sourceFolders = document.stringsAt("source_folders"),
                  .markers = document.stringsAt("markers"),
                  .flags = document.stringsAt("flags"),
                  .lockFiles = document.stringsAt("lock_files"),
                  .entries = document.stringsAt("entries"),
                  .setupEntries = document.stringsAt("setup_entries"),
                  .locks = document.stringsAt("locks"),
                  .sharedLocks = document.stringsAt("shared_locks"),
                  .hostOnly = document.stringsAt("host_only")};
  if (const Toml* table = document.find("fallback"))
    profile.fallback = {table->at("folder").string(), table->at("unless").string()};
  if (const Toml* table = document.find("pinned"))
    profile.pinned = {table->stringsAt("names"), table->stringsAt("if_any_of")};
  if (const Toml* table = document.find("embedded")) {
    profile.embedded.folder = table->at("folder").string();
    for (const Toml& member : table->at("headers").members())
      profile.embedded.headers[member.key()] = member.string();
  }
  if (const Toml* list = document.find("dependency"))
    for (const Toml& table : list->items()) profile.dependencies.push_back(readDependency(table));
  if (const Toml* table = document.find("implies"))
    for (const Toml& member : table->members()) profile.implies[member.key()] = member.string();
  if (const Toml* table = document.find("scenarios"))
    for (const Toml& member : table->members())
      profile.scenarios.push_back(readScenario(member, member.key()));
  return profile;
}

bool spellsMarker(const Profile& profile, const Path& file) {
  if (!isFile(file) || !isCudaFile(file)) return false;
  const std::string text = readFile(file);
  return std::ranges::any_of(profile.markers, [&](const std::string& marker) {
    return text.find(marker) != std::string::npos;
  });
}

}  // namespace

const std::vector<Profile>& builtInProfiles() {
  static const std::vector<Profile> kProfiles = [] {
    std::vector<Profile> profiles;
    for (const Resource& file : resources())
      if (file.name.starts_with("profiles/")) profiles.push_back(readProfile(file));
    std::ranges::sort(profiles, {}, &Profile::name);
    return profiles;
  }();
  return kProfiles;
}

std::optional<Path> findSourceFolder(const Profile& profile, const Path& root) {
  for (const std::string& candidate : profile.sourceFolders) {
    Path folder = resolvePath(root, candidate);
    for (const Path& file : listFolder(folder))
      if (spellsMarker(profile, file)) return folder;
  }
  return std::nullopt;
}

const Profile* selectProfile(const std::optional<std::string>& choice, const Path& root) {
  std::vector<std::string> names{"none"};
  for (const Profile& profile : builtInProfiles()) {
    if (choice ? *choice == profile.name : findSourceFolder(profile, root).has_value())
      return &profile;
    names.push_back(profile.name);
  }
  if (choice && *choice != "none")
    throw UserError("there is no profile `" + *choice + "`; " + suggest(*choice, names));
  return nullptr;
}

}  // namespace vramscope
