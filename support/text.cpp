#include "support/text.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/FormatVariadic.h>

#include <algorithm>
#include <array>
#include <set>

namespace vramscope {

std::string formatBytes(uint64_t bytes) {
  static constexpr std::array kUnits = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  size_t unit = 0;
  while (unit + 1 < kUnits.size() && bytes >> (10 * (unit + 1)) != 0) ++unit;
  const uint64_t scale = uint64_t{1} << (10 * unit);
  if (bytes % scale == 0) return llvm::formatv("{0} {1}", bytes / scale, kUnits[unit]);
  return llvm::formatv("{0:F2} {1}", static_cast<double>(bytes) / static_cast<double>(scale),
                       kUnits[unit]);
}

std::vector<std::string> nearMatches(std::string_view name,
                                     std::span<const std::string> candidates) {
  const llvm::StringRef wanted(name);
  const size_t tolerance = std::max<size_t>(2, name.size() / 3);
  std::set<std::pair<unsigned, std::string>> ranked;
  for (const std::string& candidate : candidates) {
    const unsigned distance = wanted.edit_distance_insensitive(candidate);
    const bool contained =
        name.size() >= 3 && llvm::StringRef(candidate).contains_insensitive(wanted);
    if (distance <= tolerance || contained) ranked.emplace(distance, candidate);
  }
  std::vector<std::string> nearest;
  for (const auto& [distance, candidate] : ranked)
    if (nearest.size() < 3) nearest.push_back(candidate);
  return nearest;
}

}  // namespace vramscope
