#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analyzer/ir/unit.h"

namespace vramscope::ir {

/// A unit as bytes that this build of the program can read back. It is no stored format.
std::string serialize(const Unit& unit);

/// Empty when the bytes are truncated or damaged.
std::optional<Unit> deserialize(std::string_view bytes);

}  // namespace vramscope::ir
