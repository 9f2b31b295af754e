#pragma once

#include "analyzer/symbolic/terms.h"

namespace vramscope {

/// What holds of the comparisons in `condition` if their arithmetic does not wrap: a number that
/// was scaled up, added to or rounded up is not below the one it was made from.
Cond withoutWrapping(Terms& terms, Cond condition);

}  // namespace vramscope
