#pragma once

// Comparisons of JSON documents that let the later one have more fields.

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace vramscope::test {

/// The paths of `old`, such as `.events[].size.bytes`, that `now` lacks or gives another type.
/// Null stands for a number that is not known.
std::vector<std::string> lostFields(const nlohmann::json& old, const nlohmann::json& now);

/// The JSON pointers of the values in `old` that `now` does not have in the same place.
std::vector<std::string> lostValues(const nlohmann::json& old, const nlohmann::json& now);

}  // namespace vramscope::test
