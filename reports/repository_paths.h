#pragma once

// Where the map's files are in the repository, for formats that a code host lays over a diff.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/map.h"

namespace vramscope {

class RepositoryPaths {
 public:
  /// Files of `map`, whose root is the folder `prefix` of the repository ("" for its top).
  RepositoryPaths(const Map& map, std::string prefix);

  /// Says that a dependency is kept in the repository, in `folder`.
  void place(const std::string& dependency, const std::string& folder);

  /// From the repository's top; nothing for a file of a dependency that is kept elsewhere.
  std::optional<std::string> of(const std::string& mapFileName) const;

  /// `site` if it is in the repository, else the innermost call of `event` that is, else `site`.
  Frame anchor(const Frame& site, const Event* event) const;

  /// As in ReportOptions. Without it, a column is taken to be as many characters as bytes.
  std::function<std::optional<std::string>(const std::string& mapFileName)> readSource;

 private:
  struct Folder {
    std::string dependency;
    std::optional<std::string> place;
  };

  std::string prefix_;
  std::vector<Folder> folders_;
};

}  // namespace vramscope
