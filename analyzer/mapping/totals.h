#pragma once

// From the peaks of entries to that of the whole map, card by card. While one entry runs, the
// others hold what they keep between calls.

#include <vector>

#include "analyzer/mapping/entry_runs.h"
#include "analyzer/options.h"

namespace vramscope {

class Totals {
 public:
  Totals(const cards::Hardware& hardware, std::span<const std::string> sharedLocks);

  /// Of the current program.
  Process& process() { return process_; }
  /// Returns the number of the entry within its program.
  size_t add(EntryKind kind, EntryPeaks peaks);
  /// Whether code that some of these entries come to was not read.
  bool hasGaps(llvm::ArrayRef<size_t> entries) const;
  /// Whether one of them has no bound on the card for want of an input that no other one decides.
  bool lacksInputs(llvm::ArrayRef<size_t> entries) const;
  /// Entries share state, and `together` holds for any sequence of their calls. If that is unread,
  /// they have no bound on the kinds of memory that they may take.
  void replace(llvm::ArrayRef<size_t> entries, EntryPeaks together, bool takesDevice,
               bool takesPinned);
  void endProgram(const Program& program);
  /// Without `allRead`, some code is missing that may allocate anything. Without `parsed`, there
  /// is no telling what.
  Peaks finish(bool allRead, bool parsed);

 private:
  struct Part {
    EntryKind kind;
    EntryPeaks peaks;
    bool isReplaced = false;
  };

  Process process_;
  Peaks highest_;
  std::vector<WorkerLoad> loads_;
  bool unread_ = false;
  bool cut_ = false;
  std::vector<Part> parts_;  ///< Of the current program.
};

}  // namespace vramscope
