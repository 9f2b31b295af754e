#pragma once

#include <cstdint>

#include "project/paths.h"

namespace vramscope {

/// Room for some hundreds of large units.
inline constexpr uint64_t kCacheBytes = uint64_t{1} << 30U;

/// Removes the oldest units and maps of a cache until the rest fit in `limit` bytes. Other files
/// are left alone, since the user chooses the folder.
void trimCache(const Path& folder, uint64_t limit = kCacheBytes);

}  // namespace vramscope
