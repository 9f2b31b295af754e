#pragma once

#include <functional>
#include <span>
#include <vector>

#include "tests/differential/program.h"

namespace vramscope::test {

/// Tells for each of many programs whether it still shows a fault.
using StillFails = std::function<std::vector<bool>(std::span<const Program>)>;

/// Leaves out statements until no other can go. Each round asks about all its candidates at once.
Program reduce(Program program, const StillFails& stillFails);

}  // namespace vramscope::test
