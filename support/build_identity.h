#pragma once

#include <string>

namespace vramscope {

/// Changes whenever the program does. Caches hold no stored format, so it is part of their keys.
std::string buildIdentity();

}  // namespace vramscope
