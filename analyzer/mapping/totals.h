#pragma once

// From the peaks of entries to that of the whole map. What set-up entries keep is added to each
// other entry, card by card.

#include <vector>

#include "analyzer/mapping/entry_runs.h"

namespace vramscope {

class Totals {
 public:
  explicit Totals(const cards::Hardware& hardware);

  /// Of the current program.
  Process& process() { return process_; }
  void add(EntryKind kind, const EntryPeaks& peaks);
  void endProgram(const Program& program);
  /// Without `allRead`, some code is missing that may allocate anything.
  Peaks finish(bool allRead);

 private:
  Process process_;
  Peaks highest_;
  bool unread_ = false;
  bool cut_ = false;
  // Of the current program:
  Peaks static_;
  Peaks setUp_;
  Peaks own_;
  std::vector<Peaks> working_;
};

}  // namespace vramscope
