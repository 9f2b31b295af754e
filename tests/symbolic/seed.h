#pragma once

#include <cstdint>
#include <cstdlib>

namespace vramscope::test {

/// The seed of the property tests: VRAMSCOPE_SEED, or 1.
inline uint64_t seed() {
  const char* text = std::getenv("VRAMSCOPE_SEED");
  return text == nullptr ? 1 : std::strtoull(text, nullptr, 10);
}

}  // namespace vramscope::test
