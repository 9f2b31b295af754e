#pragma once

// What vramscope knows about particular projects. All of it is data, in data/profiles/.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "project/config/scenario.h"
#include "project/paths.h"

namespace vramscope {

/// A source dependency that the project's build takes from Cargo or from a checkout.
struct DependencySpec {
  std::string name;    ///< The crate's name too.
  std::string marker;  ///< A file that every copy holds.
  std::string repository;
  std::string tag;                     ///< What the build clones, if it does not go through Cargo.
  std::vector<std::string> include;    ///< Within the copy.
  std::vector<std::string> units;      ///< Within the copy; C++ that calls the CUDA runtime.
  std::vector<std::string> unitFlags;  ///< For those units alone.
  std::vector<std::string> manifests;  ///< Within the copy: where its version may be written.
  std::vector<std::string> checkouts;  ///< From the source folder: submodules and clones.
};

/// A folder that completes the source folder in revisions that track only part of it.
struct Fallback {
  std::string folder;  ///< From the source folder.
  std::string unless;  ///< From the source folder: a file that only complete revisions have.
};

/// Headers that the build writes with `xxd -i`. Each is stood in for by an array of that length.
struct Embedded {
  std::string folder;                          ///< From the source folder: where `xxd` runs.
  std::map<std::string, std::string> headers;  ///< From there: each header, and the file in it.
};

/// Inputs whose memory the caller pins, in revisions that have the code to do so.
struct PinnedInputs {
  std::vector<std::string> names;
  std::vector<std::string> ifAnyOf;  ///< From the source folder: files of that code.
};

struct Profile {
  std::string name;
  std::string unit;
  std::vector<std::string> sourceFolders;  ///< From PATH, in order of preference.
  std::vector<std::string> markers;        ///< Names of which the right folder spells one.
  std::vector<std::string> flags;
  std::vector<std::string> lockFiles;  ///< From the source folder, in order of preference.
  std::optional<Fallback> fallback;
  Embedded embedded;
  std::vector<DependencySpec> dependencies;
  std::vector<std::string> entries;  ///< Every revision has the first; it may lack the others.
  std::vector<std::string> setupEntries;
  std::vector<std::string> locks;
  std::vector<std::string> sharedLocks;
  PinnedInputs pinned;
  std::vector<std::string> hostOnly;
  std::map<std::string, std::string> implies;  ///< An input, and another that takes its value.
  std::vector<NamedScenario> scenarios;
};

const std::vector<Profile>& builtInProfiles();

/// The folder below `root` that holds the profile's CUDA sources, if there is one.
std::optional<Path> findSourceFolder(const Profile& profile, const Path& root);

/// The profile that `choice` names, or with no choice the first that recognises `root`. Null for
/// "none" or when none does. Throws UserError for an unknown name.
const Profile* selectProfile(const std::optional<std::string>& choice, const Path& root);

}  // namespace vramscope
