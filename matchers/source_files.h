#pragma once

#include <llvm/ADT/IntrusiveRefCntPtr.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <map>
#include <string>
#include <string_view>

#include "matchers/frontend.h"

namespace vramscope {

/// Below the built-in folder: short stand-ins for large toolkit headers that only device code uses.
inline constexpr llvm::StringLiteral kStandInFolder = "/stand-ins/";

/// Everything that a parse asked the disk for: a path and the fingerprint of what was there.
using InputFiles = std::map<std::string, uint64_t>;

/// The fingerprints of a missing path and of a folder. Any other value is a file's content hash.
inline constexpr uint64_t kMissing = 0;
inline constexpr uint64_t kFolder = 1;

uint64_t fingerprint(const std::string& path);

/// The disk as Clang sees it: built-in headers are mounted, nvcc's dialect is adapted in memory,
/// and each look-up is noted in `inputs`.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> sourceFileSystem(const UnitRequest& request,
                                                                 InputFiles& inputs);

}  // namespace vramscope
