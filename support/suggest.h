#pragma once

#include <span>
#include <string>
#include <string_view>

namespace vramscope {

/// The end of a message about a name that is not known: "did you mean `x`?", or, when nothing is
/// near, "choose from: a, b, c".
std::string suggest(std::string_view name, std::span<const std::string> candidates);

}  // namespace vramscope
