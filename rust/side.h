#pragma once

// The Rust side of a project: its calls of CUDA and of the mapped code, and the locks around them.

#include <set>

#include "analyzer/program/program.h"
#include "rust/frequency.h"

namespace vramscope::rust {

class Side {
 public:
  /// Both arguments must outlive it.
  Side(const ir::Units& units, const AnalysisOptions& options);

  const Items& items() const { return items_; }
  const Program& program() const { return program_; }
  /// The functions of the mapped code that have a symbol.
  llvm::ArrayRef<FunctionId> definitionsOf(StringRef symbol) const;

  /// Makes each function that Rust calls under a lock an entry, inside that lock.
  void addLocks(AnalysisOptions& options);
  /// Adds the calls, the locks and what was not followed. Takes the upper bound from the peaks of
  /// memory that Rust allocates too.
  void addTo(Map& map);

 private:
  bool mayAllocate(StringRef symbol) const;
  bool isOfMappedCode(const Call& call) const;
  const std::string& crateOf(FunctionIndex function) const;
  void addCall(const Call& call, Frequency& frequency, Map& map);
  /// The functions that call a hot entry, each with the fewest turns of the loops between them.
  std::map<FunctionIndex, uint64_t> findHotCallers(const Map& map) const;
  /// Whether a function makes a call as often as it calls a hot entry.
  bool isPerCall(const Call& call) const;
  /// The functions above a call that are not one-time initialisers, with the turns down to it.
  std::map<FunctionIndex, uint64_t> turnsAbove(const Call& call) const;
  void addRegions(Map& map) const;
  void addFileGaps(Map& map) const;

  const AnalysisOptions& options_;
  cuda::Allocators allocators_;
  Program program_;
  llvm::StringMap<std::vector<FunctionId>> definitions_;
  Items items_;
  CallGraph graph_;
  Routes routes_;
  std::map<FunctionIndex, uint64_t> hotCallers_;
  std::set<std::string> involved_;  ///< The crates that lead to CUDA or to the mapped code.
};

}  // namespace vramscope::rust
