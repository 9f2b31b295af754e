#pragma once

// The Rust side of a project: its calls of CUDA and of the mapped code, and the locks around them.

#include <set>

#include "analyzer/program/program.h"
#include "rust/routes.h"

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
  const std::string& crateAt(const Location& at) const;
  void addCall(const Call& call, Map& map);
  void addRegions(Map& map) const;
  void addFileGaps(Map& map) const;

  const AnalysisOptions& options_;
  cuda::Allocators allocators_;
  Program program_;
  llvm::StringMap<std::vector<FunctionId>> definitions_;
  Items items_;
  CallGraph graph_;
  Routes routes_;
  std::set<std::string> involved_;  ///< The crates that lead to CUDA or to the mapped code.
};

}  // namespace vramscope::rust
