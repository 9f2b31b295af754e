#pragma once

// The summaries of a program. Each is made when it is first asked for, callees first, and is the
// same whatever was asked before. Several runs may ask at one time.

#include <mutex>

#include "analyzer/program/openings.h"
#include "analyzer/summaries/summarizer.h"

namespace vramscope {

class Summaries {
 public:
  explicit Summaries(const Program& program, std::vector<FunctionId> entries = {})
      : program_(program), entries_(std::move(entries)) {}

  /// Of a function with a body. Slot i of the summary holds argument i.
  const Summary& ofFunction(FunctionId id);
  /// The same for one call of a function without a body. `nodes` are its arguments, if it has any
  /// in the source.
  const Summary& ofDeclaration(FunctionId id, size_t arguments, llvm::ArrayRef<ir::NodeId> nodes);
  /// The same for a call through a pointer to any function of a signature.
  const Summary& ofPointerCall(uint64_t signature, size_t arguments);
  /// Of a statement in a function, whose variables are the slots.
  /// With `staysIn`, of only those runs of it that do not return from the function.
  const Summary& ofStatement(FunctionId holder, ir::NodeId code, bool staysIn = false);

  const CallTargets& targets();
  const Openings& openings();

 private:
  /// Where Tarjan's search for the recursions stands with one function.
  struct Visit {
    unsigned number = 0;
    unsigned lowest = 0;  ///< The least number that it leads back to.
    bool isDone = false;
  };

  void require(FunctionId id);
  void solve(std::vector<FunctionId> recursion);
  /// Runs `add` on a summarizer that may ask for any function.
  Summary summarize(std::vector<PointsTo::Slot> slots, llvm::function_ref<void(Summarizer&)> add);

  const Program& program_;
  std::vector<FunctionId> entries_;
  std::recursive_mutex mutex_;
  std::optional<CallTargets> targets_;
  std::optional<Openings> openings_;
  Referents referents_;
  std::map<FunctionId, Visit> visits_;
  std::vector<FunctionId> open_;  ///< Visited, and not yet solved.
  std::map<FunctionId, Summary> functions_;
  std::map<std::tuple<FunctionId, ir::NodeId, bool>, Summary> statements_;
  std::map<std::tuple<FunctionId, size_t, std::vector<int64_t>>, Summary> declarations_;
  std::map<std::pair<uint64_t, size_t>, Summary> pointerCalls_;
};

}  // namespace vramscope
