#pragma once

// Which event of the head is which event of the base. Line numbers play no part.

#include <algorithm>
#include <map>
#include <vector>

#include "analyzer/map.h"
#include "rules/gate/locks.h"

namespace vramscope::gate {

struct Match {
  const Event* before = nullptr;  ///< Null for an event that is new.
  const Event* after = nullptr;
};

/// A program, and the name of one of its entries.
using EntryKey = std::pair<std::string, std::string>;

struct Matching {
  std::vector<Match> matches;  ///< One for each event of the head, in its order.
  std::vector<const Event*> removed;
  std::map<EntryKey, EntryKey> entries;  ///< What those of the head were, if the base has them.

  EntryKey formerEntry(const EntryKey& entry) const {
    const auto found = entries.find(entry);
    return found != entries.end() ? found->second : entry;
  }
  bool isRemoved(const Event& event) const { return std::ranges::binary_search(removed, &event); }
};

const Entry* findEntry(const Map& map, const EntryKey& key);

/// Whether an event has gone from one entry to another that runs once, at start-up.
inline bool isHoisted(const Event& before, const Event& after) {
  return before.entry != after.entry && after.phase == Phase::Init;
}

/// An event is known by its variable, the functions on its path and its size. It is recognised
/// when its size is the same, or else its variable and place are. That decides how a change is
/// worded; whether it fails is a matter of counts.
Matching matchEvents(const Map& base, const Map& head, const Locks& locks);

/// Whether two sizes are the same formula, up to renaming.
bool sameFormula(const Size& a, const Size& b);

}  // namespace vramscope::gate
