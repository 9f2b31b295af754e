#pragma once

#include <vector>

#include "rules/gate/gate.h"

namespace vramscope {

/// The verdict's changes for a reader. One line of a wrapper may change on dozens of call paths;
/// the first stands for them all, and its message says how many there are.
std::vector<gate::Change> distinctChanges(const gate::Verdict& verdict);

}  // namespace vramscope
