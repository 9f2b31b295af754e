#pragma once

#include <llvm/Support/GlobPattern.h>

#include <memory>
#include "analyzer/program/call_sites.h"
#include "analyzer/program/program.h"
#include "analyzer/program/sharing.h"
#include "analyzer/state/paths.h"
#include "analyzer/state/scenario.h"

namespace vramscope {

/// What all runs over one program share.
struct Workspace {
  const Program& program;
  Scenario& scenario;
  std::span<const llvm::GlobPattern> hostOnly;
  const std::vector<std::string>* arguments = nullptr;  ///< Of `main`, if they are given.
  Paths paths;
  /// Where set-up entries put GPU memory, by the type and offsets that lead to the pointer.
  llvm::DenseMap<uint64_t, Space> handedOut = llvm::DenseMap<uint64_t, Space>();
  /// Functions that only work on data: by their signature, and by what they were seen to do.
  llvm::DenseMap<FunctionId, bool> dataBySignature = llvm::DenseMap<FunctionId, bool>();
  llvm::DenseSet<FunctionId> dataByConduct = llvm::DenseSet<FunctionId>();

  Sharing sharing = Sharing();
  /// The names of entries that had to hurry. A template's other instances will have to as well.
  llvm::DenseSet<ir::StringId> hurried = llvm::DenseSet<ir::StringId>();

  std::span<const std::string> guardedLocks = {};

  /// A copy for other inputs.
  Workspace with(Scenario& values, const std::vector<std::string>* words) const {
    return {program,         values,        hostOnly, words,   paths,       handedOut,
            dataBySignature, dataByConduct, sharing,  hurried, guardedLocks};
  }

  /// Made when it is first needed, which takes a pass over all the code.
  const CallSites& callSites() const {
    if (!sites)
      sites = std::make_shared<CallSites>(
          program, [this](const ir::Function& one) { return isHostOnly(one); });
    return *sites;
  }
  mutable std::shared_ptr<const CallSites> sites = nullptr;

  /// Whether the user has said that a function never touches the GPU.
  bool isHostOnly(const ir::Function& function) const {
    return llvm::any_of(hostOnly, [&](const llvm::GlobPattern& pattern) {
      return pattern.match(program.text(function.name)) ||
             pattern.match(program.text(function.at.file));
    });
  }
};

/// Combines two hashes, the same way in every run.
inline uint64_t mix(uint64_t a, uint64_t b) {
  a = (a + 0x632BE59BD9B4E019ULL) * 0xBF58476D1CE4E5B9ULL;
  a = ((a ^ a >> 31U) + b) * 0x9E3779B97F4A7C15ULL;
  return (a ^ a >> 29U) >> 2U;
}

}  // namespace vramscope
