#pragma once

// Code may allocate in a loop whose turns cannot be counted, as a pool does that fills on demand.
// The user can then say how many of those blocks are live at one time, as the input `live(NAME)`.

#include "analyzer/mapping/holdings.h"

namespace vramscope {

class StatedCounts {
 public:
  StatedCounts(EntryRuns& runs, const Map& map);

  /// Whether the block that a call makes is one of `blocks()`, and so is not to be replayed.
  bool covers(const Occurrence& made) const { return covered_.contains(&made); }
  /// For each name and card, all that may be live at any time.
  auto blocks() const { return llvm::make_second_range(blocks_); }

 private:
  std::map<std::pair<std::string, uint32_t>, Holdings::Live> blocks_;
  llvm::DenseSet<const Occurrence*> covered_;
};

/// Lists the input that would bound the blocks of an allocation, and returns its name.
std::string askForCount(EntryRuns& runs, const Event& event);
/// The same for the variables of its size that have no value. Each can be given a range.
std::set<std::string> askForVariables(EntryRuns& runs, const Event& event);

}  // namespace vramscope
