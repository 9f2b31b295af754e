#include "support/resources.h"

#include <stdexcept>
#include <string>

namespace vramscope {

std::span<const Resource> resources() {
  static constexpr Resource kAll[] = {
#include "resources.inc"
  };
  return kAll;
}

std::string_view resource(std::string_view name) {
  for (const Resource& entry : resources())
    if (entry.name == name) return entry.content;
  throw std::logic_error("no built-in resource " + std::string(name));
}

std::string_view toolVersion() { return VRAMSCOPE_VERSION; }

}  // namespace vramscope
