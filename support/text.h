#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace vramscope {

/// A size in binary units: "512 B", "31 KiB", "12.02 GiB".
std::string formatBytes(uint64_t bytes);

/// Up to three of `candidates` that `name` may be a misspelling of, nearest first.
std::vector<std::string> nearMatches(std::string_view name,
                                     std::span<const std::string> candidates);

}  // namespace vramscope
