#pragma once

// Text for a terminal.

#include <cstdint>
#include <string>
#include <string_view>

namespace vramscope::terminal {

enum class Color : uint8_t { Bold, Red, Magenta, Cyan, Green };

/// `text` as valid UTF-8 with a space for each control character, so that it cannot move the
/// cursor or start a line.
std::string printable(std::string_view text);

/// printable(text), in colour when `enabled`.
std::string paint(std::string_view text, Color color, bool enabled);

/// The columns that printable(text) takes.
size_t width(std::string_view text);

}  // namespace vramscope::terminal
