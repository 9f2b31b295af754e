#pragma once

#include <gmock/gmock.h>

#include <string>

#include "analyzer/map.h"

namespace vramscope::test {

inline constexpr uint64_t kGiB = uint64_t{1} << 30;

/// A prover in small. Inside `gpu_lock` it has a cached `d_cache` of 4 GiB, a per-proof `d_work` of
/// 8 GiB, two uploads and a sync in a loop; `d_dense` is ruled out; `table` is pinned at set-up.
Map sampleMap();

Event& eventOf(Map& map, const std::string& id);

/// The first line of `text` that holds `part`, or nothing.
std::string lineWith(const std::string& text, const std::string& part);

/// The text from the heading that starts with `title` up to the next heading.
std::string sectionOf(const std::string& markdown, const std::string& title);

/// Text that holds each of the parts.
template <class... Parts>
auto HasAll(const Parts&... parts) {  // NOLINT(readability-identifier-naming): as GoogleMock's.
  return testing::AllOf(testing::HasSubstr(parts)...);
}

}  // namespace vramscope::test
