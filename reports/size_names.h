#pragma once

// The names in a size's formula, as a reader should see them.

#include "analyzer/map.h"

namespace vramscope {

/// A map tells apart the values of one variable by their lines, as `batch_at_457`. This gives each
/// the variable's own name again, or `batch'` while an earlier value is still needed.
Size withSourceNames(Size size);

}  // namespace vramscope
