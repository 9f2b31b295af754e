#pragma once

// Finding source files, and what a look at their tokens tells without parsing them.

#include <map>
#include <string>
#include <vector>

#include "project/paths.h"

namespace vramscope {

/// By its extension: .cu or .cuh.
bool isCudaFile(const Path& file);
/// By its extension: a file that a compiler is given, as opposed to a header.
bool isUnitFile(const Path& file);
/// By its extension: a unit or a header.
bool isSourceFile(const Path& file);

/// Whether a folder holds a tool's own files: hidden ones, caches, CMake's compiler probes,
/// vendored crates.
bool isToolFolder(const Path& folder);

/// The source files below `folder` in sorted order, outside tools' folders and linked folders.
std::vector<Path> listSources(const Path& folder, bool withGo = false);

struct Include {
  std::string name;
  bool angled = false;
};

/// What a file's tokens say, on every branch of its #if directives.
struct Outline {
  std::vector<Include> includes;
  bool mentionsCuda = false;    ///< It names a CUDA function, type or header, or a GPU library.
  bool usesCudaSyntax = false;  ///< It has kernels or launches, so only nvcc's dialect reads it.
  bool definesMain = false;
  bool mayIncludeTorch = false;
  bool includesTorch = false;  ///< Under no condition.
  bool callsHip = false;
  bool includesHip = false;  ///< Under no condition, so hipcc compiles what includes it.
};

/// Outlines of files, each read once. A file that cannot be read has an empty outline.
class Outlines {
 public:
  const Outline& of(const Path& file);

 private:
  std::map<std::string, Outline> known_;
};

}  // namespace vramscope
