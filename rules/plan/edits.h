#pragma once

// The peaks of a program that has been changed, from its timelines on the simulator.

#include <llvm/ADT/StringMap.h>

#include <map>
#include <set>
#include <string_view>
#include <vector>

#include "analyzer/map.h"

namespace vramscope::plan {

struct Edits {
  /// Each set of allocations shares one block, which is made at start-up and kept.
  std::vector<std::vector<const Event*>> arenas;
  std::set<const Event*> pooled;
  std::vector<const Event*> uploaded;  ///< Copies that get a buffer of their own before the lock.
  std::vector<const Event*> pinned;    ///< Copies whose host side is pinned at start-up.
};

class Replayer {
 public:
  /// A card's number, or the host.
  using Place = std::optional<unsigned>;

  explicit Replayer(const Map& map);

  /// Exact where the timelines have every block of the map's own peaks, and else between bounds.
  Peaks peaksAfter(const Edits& edits) const;
  /// False if some blocks of the two are live together, or if the timeline cannot tell.
  bool areApart(const Event& a, const Event& b) const;
  /// The bytes that a kept block must have to serve an allocation.
  Amount roomFor(const Event& event) const;
  /// Whether its blocks live only inside the lock on which the workers take turns.
  bool takesTurns(const Event& event, Place place) const;

 private:
  struct Reading;
  struct Course {
    const Entry* entry;
    std::vector<std::pair<const Event*, const Lifetime*>> blocks;
    bool whole = true;
  };

  const Course* courseOf(const Event& event) const;
  Amount roomFor(const Event& event, Place place) const;
  std::vector<Amount> keptBlocks(const Edits& edits, Place place) const;
  /// Whether one of the kept blocks serves all workers, since they use it in turn.
  bool isSharedByWorkers(const Edits& edits, size_t block, Place place) const;
  Reading replay(const Course& course, const Edits& edits, Place place) const;
  Reading highest(const Edits& edits, Place place) const;
  void apply(const Edits& edits, Place place, CardPeak& card) const;

  const Map& map_;
  llvm::StringMap<const Event*> byId_;
  std::vector<Course> courses_;
  std::map<std::pair<std::string_view, std::string_view>, size_t>
      courseIndex_;  ///< By entry and program.
};

}  // namespace vramscope::plan
