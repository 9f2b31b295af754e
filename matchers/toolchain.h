#pragma once

// Where Clang's own headers, and those of C and C++, come from. A build uses the Clang that it was
// linked with. A package carries Clang's headers, and the others for a machine that has none.

#include <string>
#include <vector>

namespace vramscope {

struct Toolchain {
  std::vector<std::string> command;  ///< The driver's name and its first flags; it is never run.
  std::string libcHeaders;
};

const Toolchain& toolchain();

}  // namespace vramscope
