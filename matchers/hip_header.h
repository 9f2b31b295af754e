#pragma once

#include <string>

namespace vramscope {

/// A header that defines HIP's name for each name of the built-in CUDA declarations.
const std::string& hipNamesHeader();

}  // namespace vramscope
