#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analyzer/map.h"

namespace vramscope {

/// A map as bytes that this build of the program can read back. Unlike JSON it keeps text that is
/// not UTF-8, and takes no time to parse. It is no stored format.
std::string mapToBytes(const Map& map);

/// Empty when the bytes are truncated or damaged.
std::optional<Map> mapFromBytes(std::string_view bytes);

}  // namespace vramscope
