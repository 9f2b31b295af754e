#pragma once

#include <llvm/Support/GlobPattern.h>

#include <memory>
#include "analyzer/program/call_sites.h"
#include "analyzer/program/carriers.h"
#include "analyzer/program/program.h"
#include "analyzer/program/sharing.h"
#include "analyzer/state/paths.h"
#include "analyzer/state/races.h"
#include "analyzer/state/scenario.h"

namespace vramscope {

class Summaries;
class WorkingFolder;

/// The code that bears on what a call of an entry leaves behind.
struct Focus {
  llvm::DenseSet<PathId> calls;
  llvm::DenseSet<ir::NodeId> loops;
  /// For any call, the globals without pointers that it writes. Passing it over makes them unknown.
  llvm::DenseMap<PathId, llvm::SmallSetVector<ir::StringId, 1>> counters;
};

/// What all runs over one program share.
struct Workspace {
  const Program& program;
  Scenario& scenario;
  std::span<const llvm::GlobPattern> hostOnly;
  const std::vector<std::string>* arguments = nullptr;  ///< Of `main`, if they are given.
  Paths paths;
  /// Where set-up entries put GPU memory, by the type and offsets that lead to the pointer.
  llvm::DenseMap<uint64_t, Space> handedOut = llvm::DenseMap<uint64_t, Space>();
  /// Functions that were seen to take long, and only work on data.
  llvm::DenseSet<FunctionId> dataFunctions = llvm::DenseSet<FunctionId>();
  std::shared_ptr<Summaries> summaries = nullptr;
  std::shared_ptr<WorkingFolder> folder = nullptr;  ///< Null if no file may be read.
  Limits limits = Limits();
  /// Whether every function that a pointer can lead to is one whose address the code takes.
  bool isSealed = false;
  /// The reads that earlier counts of the entry have found to race.
  Races::Reads races = Races::Reads();
  std::shared_ptr<const Carriers> carriers = nullptr;  ///< Null for a program with no hot entry.
  /// The entries that are declared to run once, before the others.
  llvm::DenseSet<FunctionId> setUps = llvm::DenseSet<FunctionId>();
  Sharing sharing = Sharing();
  /// The names of entries whose budget ran low. That of a template's other instances will too.
  llvm::DenseSet<ir::StringId> costly = llvm::DenseSet<ir::StringId>();

  std::span<const std::string> guardedLocks = {};
  /// If it is set, heavy work on the card outside its calls is passed over. The inputs are left out
  /// for which one of its loops has more than a few turns, so no summary blurs what the others
  /// leave.
  const Focus* focus = nullptr;

  /// A copy for other inputs.
  Workspace with(Scenario& values, const std::vector<std::string>* words) const {
    Workspace copy = forRun(values);
    copy.arguments = words;
    copy.paths = paths;
    copy.dataFunctions = dataFunctions;
    return copy;
  }
  /// What a run needs on a thread of its own. It has no paths yet, and has learnt nothing.
  Workspace forRun(Scenario& values) const {
    return {.program = program,
            .scenario = values,
            .hostOnly = hostOnly,
            .arguments = arguments,
            .handedOut = handedOut,
            .summaries = summaries,
            .folder = folder,
            .limits = limits,
            .isSealed = isSealed,
            .carriers = carriers,
            .setUps = setUps,
            .sharing = sharing,
            .costly = costly,
            .guardedLocks = guardedLocks};
  }

  /// Made when it is first needed, which takes a pass over all the code.
  const CallSites& callSites() const {
    if (!sites)
      sites = std::make_shared<CallSites>(
          program, [this](const ir::Function& one) { return isHostOnly(one); });
    return *sites;
  }
  mutable std::shared_ptr<const CallSites> sites = nullptr;

  /// The first of some functions without a body that may use the GPU, or kNoFunction.
  FunctionId firstGapAmong(llvm::ArrayRef<FunctionId> unseen) const {
    const auto* found =
        llvm::find_if(unseen, [&](FunctionId id) { return !isHostOnly(program.function(id)); });
    return found != unseen.end() ? *found : kNoFunction;
  }
  /// Whether the user has said that a function never touches the GPU.
  bool isHostOnly(const ir::Function& function) const {
    return program.text(function.name) == ir::kUnreadCode ||
           llvm::any_of(hostOnly, [&](const llvm::GlobPattern& pattern) {
             return pattern.match(program.text(function.name)) ||
                    pattern.match(program.text(function.at.file));
           });
  }
};

}  // namespace vramscope
