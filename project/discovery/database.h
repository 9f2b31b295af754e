#pragma once

// compile_commands.json, as CMake, Meson and bear write it.

#include <optional>
#include <string>
#include <vector>

#include "matchers/frontend.h"
#include "project/paths.h"

namespace vramscope {

inline constexpr std::string_view kDatabaseName = "compile_commands.json";

struct Database {
  /// Sorted by file, without `roots`. A file has one for each way in which it is built.
  std::vector<UnitRequest> units;
  Path toolkitInclude;  ///< The CUDA headers that the build uses, when it tells.
};

/// The database in `root`, in a build folder of it, or likewise in a folder above it.
std::optional<Path> findDatabase(const Path& root);

/// The C, C++ and CUDA units of a database that are `scope` or lie below it. Throws UserError, with
/// the file and the entry, when it is not valid.
Database readDatabase(const Path& file, const Path& scope);

/// The program or library that an object file is built for, from the folder that CMake or Meson
/// gives it; empty when the path does not tell.
std::string targetOfObject(const Path& object);

}  // namespace vramscope
