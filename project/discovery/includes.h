#pragma once

// Follows #include lines without a build, and guesses the folders that they need.

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "project/discovery/sources.h"
#include "project/paths.h"

namespace vramscope {

/// What one file pulls in.
struct Reach {
  std::set<Path> headers;     ///< Directly or not; system headers are left out.
  std::vector<Path> guessed;  ///< Folders that must be searched besides the known ones.
  bool mentionsCuda = false;  ///< In the file or in any of its headers.
};

class IncludeResolver {
 public:
  /// `candidates` are the files that a guess may choose from. Failing those, it tries folders with
  /// the usual names in and above `root`.
  IncludeResolver(const Path& root, const std::vector<Path>& candidates, Outlines& outlines);

  /// Follows `file` with the search folders `known`.
  Reach follow(const Path& file, const std::vector<Path>& known);

 private:
  std::optional<Path> guessFolder(const Include& include, const Path& includer) const;

  std::multimap<std::string, Path> byFileName_;
  std::vector<Path> usualFolders_;
  Outlines& outlines_;
};

/// How many leading components two paths share.
size_t commonDepth(const Path& a, const Path& b);

}  // namespace vramscope
