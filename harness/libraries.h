#pragma once

// Telling calls that a closed library makes on its own from calls of the program.

#include <string>

#include "harness/trace.h"

namespace vramscope::harness {

/// The module is one of NVIDIA's libraries or a part of the system, so it has no source to find.
bool isClosedModule(const Module& module);

/// The name of the library that made the call with this stack, or nothing if the program did.
std::string libraryOf(const Trace& trace, const Stack& stack);

}  // namespace vramscope::harness
