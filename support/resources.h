#pragma once

#include <span>
#include <string_view>

namespace vramscope {

/// A file of the source tree's data/ folder, built into the program.
struct Resource {
  std::string_view name;     ///< Relative to data/.
  std::string_view content;  ///< Followed by a NUL.
};

/// Every resource, sorted by name.
std::span<const Resource> resources();

/// The content of a resource that must exist.
std::string_view resource(std::string_view name);

std::string_view toolVersion();

}  // namespace vramscope
