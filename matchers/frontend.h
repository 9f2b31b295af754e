#pragma once

// Reads source files with Clang and lowers them to the IR. This header includes no Clang.

#include <functional>
#include <span>
#include <string>
#include <vector>

#include <map>
#include <set>
#include "analyzer/ir/unit.h"

namespace vramscope {

/// A folder whose files the map names as NAME/...; the project's own has the empty name. The
/// deepest root that holds a file names it.
struct SourceRoot {
  std::string name;
  std::string directory;  ///< Absolute.
};

enum class Language : uint8_t { Cuda, Cxx, C };

/// Among the flags of a unit, it says that the host compiler is Clang. It is GCC otherwise.
inline constexpr const char* kClangFlag = "-D__clang__";

struct UnitRequest {
  std::string file;       ///< Absolute.
  std::string directory;  ///< What relative paths in `flags` start from.
  Language language = Language::Cuda;
  /// In Clang's spelling, without the compiler, the file, the language and CUDA's include folders.
  std::vector<std::string> flags;
  std::string target;  ///< The program or library that it is built for, when known.
  std::vector<SourceRoot> roots;
  /// The text to read for headers that the build generates and files that a patch edits, by
  /// their absolute paths.
  std::map<std::string, std::string> standIns;
  /// The keys of the library's classes that other units of its program run, so that it must too.
  std::set<std::string> runClasses;
};

struct FrontendOptions {
  /// The folder with cuda_runtime.h; empty for the built-in declarations.
  std::string toolkitInclude;
  std::string cacheDirectory;  ///< Empty for no cache.
  unsigned jobs = 1;
  bool readsKernels = false;  ///< Otherwise the bodies of device functions are skipped.
  /// Called as each unit is done.
  std::function<void(const UnitRequest&, size_t done, bool cached)> progress;
};

/// One unit for each request, in order. Each is parsed in a child process, so call this while the
/// program has one thread. Errors and crashes are recorded in the unit, not thrown. The cache is
/// keyed by content and by root-relative names, so copies of a tree share their entries.
std::vector<ir::Unit> readUnits(std::span<const UnitRequest> requests,
                                const FrontendOptions& options);

}  // namespace vramscope
