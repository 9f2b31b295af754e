#pragma once

#include <string>
#include <string_view>

namespace vramscope::html {

/// `text` as valid UTF-8 that is safe in an element or in a quoted attribute.
std::string escape(std::string_view text);

}  // namespace vramscope::html
