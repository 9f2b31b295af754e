#pragma once

// Finds the copy of a source dependency that the project's build compiles.

#include <optional>
#include <string>
#include <vector>

#include "analyzer/map.h"
#include "project/config/profile.h"
#include "project/paths.h"

namespace vramscope {

struct DependencyCopy {
  Dependency described;
  Path directory;
};

class DependencyFinder {
 public:
  /// `sourceFolder` lies in `root`. Doubts about the copy that was chosen go to `warnings`, without
  /// absolute paths.
  DependencyFinder(const Profile& profile, Path root, Path sourceFolder,
                   std::vector<std::string>& warnings);

  /// The copy in a folder that the user names. Throws UserError when it is not there.
  DependencyCopy given(const DependencySpec& spec, const Path& directory) const;

  /// The version of Cargo.lock, from its path, a vendor folder or Cargo's own folders; else a
  /// submodule or clone; else, when nothing pins a version, the newest that Cargo has.
  std::optional<DependencyCopy> find(const DependencySpec& spec) const;

  /// Whether `version` is the one that the build's lock file pins.
  bool asksFor(const DependencySpec& spec, const std::string& version) const;

  /// Says that `find` found nothing, and which command gets it.
  std::string howToGet(const DependencySpec& spec) const;

 private:
  /// A version that a lock file asks for.
  struct Pin {
    std::string version;
    std::string source;  ///< Empty for a path or `[patch]` dependency.
    Path lockFile;
  };

  std::vector<Pin> pins(const DependencySpec& spec) const;
  std::optional<DependencyCopy> findPinned(const DependencySpec& spec, const Pin& pin) const;
  std::optional<DependencyCopy> findByPath(const DependencySpec& spec, const Pin& pin) const;
  std::vector<DependencyCopy> checkouts(const DependencySpec& spec) const;
  void warnOfDoubts(const DependencyCopy& chosen, const std::vector<Pin>& pins,
                    const std::vector<DependencyCopy>& others) const;

  Path root_;
  Path sourceFolder_;
  std::vector<Path> lockFiles_;
  std::vector<std::string>& warnings_;
};

}  // namespace vramscope
