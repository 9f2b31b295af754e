#pragma once

#include <string>
#include <string_view>

namespace vramscope {

/// The bytes of a text file as UTF-8 without a byte order mark. UTF-16 with a mark, which is what
/// PowerShell's `>` writes, is converted; anything else is passed through.
std::string decodeText(std::string_view bytes);

}  // namespace vramscope
