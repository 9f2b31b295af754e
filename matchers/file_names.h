#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "matchers/frontend.h"

namespace vramscope {

/// Where the program's own headers appear to Clang.
inline constexpr std::string_view kBuiltinFolder = "/vramscope-builtin";

/// Translates between paths on this machine and names that hold for any copy of the tree.
class FileNames {
 public:
  explicit FileNames(const UnitRequest& request);

  std::string absolute(std::string_view path) const;
  bool inRoot(std::string_view path) const { return rootOf(absolute(path)) != nullptr; }

  /// The name that the map gives a file.
  std::string display(std::string_view path) const;

  /// `text` with each root's folder replaced by a placeholder, and the reverse.
  std::string portable(std::string_view text) const;
  std::string local(std::string_view text) const;

 private:
  const SourceRoot* rootOf(std::string_view absolutePath) const;

  std::string directory_;
  std::vector<SourceRoot> roots_;  ///< Deepest first.
};

}  // namespace vramscope
