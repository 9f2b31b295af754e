#pragma once

// The map as JSON text. docs/map-format.md and schemas/map.schema.json describe the format.

#include <string>
#include <string_view>

#include "analyzer/map.h"

namespace vramscope {

inline constexpr std::string_view kMapFormat = "vramscope-map";
inline constexpr unsigned kMapVersion = 1;

/// The whole map. Equal maps give equal bytes; invalid UTF-8 becomes U+FFFD.
std::string mapToJson(const Map& map);

/// The map's `findings`, `accepted` and `coverage` alone, as `lint` prints them.
std::string findingsToJson(const Map& map);

/// Reads what mapToJson wrote. Absent optional fields keep their defaults and unknown fields are
/// ignored. Throws UserError, naming `nameForErrors` and the cause, for a file that is cut short,
/// is not a map, has a newer version or holds a value of the wrong type.
Map mapFromJson(std::string_view text, const std::string& nameForErrors);

}  // namespace vramscope
