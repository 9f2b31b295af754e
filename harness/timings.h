#pragma once

#include <vector>

#include "harness/trace.h"

namespace vramscope::harness {

/// What each kind of call took in a trace, against the built-in model. It goes by the median, so
/// that the call that makes the context, or a free that waits for a long kernel, does not count.
/// Copies that return before they are done are left out.
std::vector<Timing> timingsOf(const Trace& trace);

}  // namespace vramscope::harness
