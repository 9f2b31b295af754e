#include "project/cache/trim.h"

#include <algorithm>
#include <vector>

namespace vramscope {
namespace {

namespace fs = std::filesystem;

struct CacheEntry {
  fs::file_time_type time;
  uint64_t bytes = 0;
  Path file;
};

void listEntries(const Path& folder, std::string_view extension, std::vector<CacheEntry>& entries) {
  for (const Path& file : listFolder(folder)) {
    if (file.extension() != extension) continue;
    // Another run may be trimming too.
    std::error_code gone;
    const uint64_t bytes = fs::file_size(file, gone);
    if (!gone) entries.push_back({fs::last_write_time(file, gone), bytes, file});
  }
}

}  // namespace

void trimCache(const Path& folder, uint64_t limit) {
  std::vector<CacheEntry> entries;
  listEntries(folder / "maps", ".map", entries);
  for (const Path& unit : listFolder(folder / "units")) listEntries(unit, ".unit", entries);
  std::ranges::sort(entries, std::greater{}, &CacheEntry::time);
  uint64_t total = 0;
  for (const CacheEntry& entry : entries) {
    total += entry.bytes;
    if (total <= limit) continue;
    std::error_code ignored;
    fs::remove(entry.file, ignored);
    fs::remove(entry.file.parent_path(), ignored);  // Succeeds only once it is empty.
  }
}

}  // namespace vramscope
