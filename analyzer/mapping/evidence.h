#pragma once

#include <llvm/ADT/DenseMap.h>

#include <deque>

#include "analyzer/map.h"
#include "analyzer/program/program.h"
#include "analyzer/state/run.h"

namespace vramscope {

/// All that is known about one entry: what the rules read.
struct Evidence {
  const Program& program;
  const Paths& paths;
  const Run& survey;  ///< Every path, with faults, for unknown inputs.
  const Run& count;   ///< The main path under the scenario.
  const Map& map;     ///< Complete up to and with this entry's events.
  size_t firstEvent = 0;
  EntryKind kind = EntryKind::Hot;
  /// The index in `map.events` of each listed occurrence, of either run.
  llvm::DenseMap<const Occurrence*, size_t> eventOf;

  const Event* event(const Occurrence& occurrence) const {
    const auto found = eventOf.find(&occurrence);
    return found == eventOf.end() ? nullptr : &map.events[found->second];
  }
};

/// The call sites of a path that stand in the user's files, outermost first.
std::vector<Frame> framesOf(const Program& program, const Paths& paths, PathId path);

/// The last of them.
Location siteOf(const Program& program, const Paths& paths, PathId path);

/// The objects that a pointer can point into where `when` holds, as Addresses.
llvm::SmallVector<Case, 2> targetsOf(const Run& run, Value pointer, Cond when);

}  // namespace vramscope
