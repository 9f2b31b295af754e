#pragma once

// Which event of the head is which event of the base. Line numbers play no part.

#include <vector>

#include "analyzer/map.h"
#include "rules/gate/locks.h"

namespace vramscope::gate {

struct Match {
  const Event* before = nullptr;  ///< Null for an event that is new.
  const Event* after = nullptr;
};

struct Matching {
  std::vector<Match> matches;  ///< One for each event of the head, in its order.
  std::vector<const Event*> removed;
};

/// An event is known by its variable, the functions on its path and its size. It is recognised
/// when its size is the same, or else its variable and place are; so a new allocation cannot hide
/// behind the removal of another of a different name and size.
Matching matchEvents(const Map& base, const Map& head, const Locks& locks);

/// Whether two sizes are the same formula, up to renaming.
bool sameFormula(const Size& a, const Size& b);

}  // namespace vramscope::gate
