#pragma once

#include <string>

namespace vramscope::harness {

/// Why no CUDA program can run on this machine; empty when one can.
std::string whyNoGpu();

}  // namespace vramscope::harness
