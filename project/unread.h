#pragma once

#include <string>
#include <vector>

#include "analyzer/ir/unit.h"

namespace vramscope {

/// Takes out the compile errors that cannot change a program's memory, and returns a warning for
/// each kind. Those are the errors of a header that has no bearing on the GPU, and whole units that
/// no `main` needs: one that lacks a header, such as a binding, and for `isOneRun` any.
std::vector<std::string> passOverHarmlessErrors(std::vector<ir::Unit>& units, bool isOneRun);

}  // namespace vramscope
