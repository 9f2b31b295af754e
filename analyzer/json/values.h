#pragma once

// Parts of the map as JSON values, for documents that embed them.

#include <nlohmann/json.hpp>
#include <string>

#include "analyzer/map.h"

namespace vramscope {

using Json = nlohmann::ordered_json;

/// A number, or null when it is not known.
Json toJson(const Amount& amount);
Json toJson(const Location& location);
Json toJson(const Event& event);
Json toJson(const Finding& finding);
Json toJson(const Gap& gap);
Json toJson(const Peak& peak);
Json toJson(const Peaks& peaks);

/// Indented text with a final newline. A member that nests nothing stays on one line, so that a
/// stored document gives short diffs. Invalid UTF-8 becomes U+FFFD.
std::string dumpJson(const Json& document);

}  // namespace vramscope
