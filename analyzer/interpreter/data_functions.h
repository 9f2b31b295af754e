#pragma once

// Functions that only work on data, as field arithmetic does. All that they can change is what
// their arguments point to, and that will be unknown either way; so they are not entered.

#include "analyzer/interpreter/part.h"

namespace vramscope {

class DataFunctions : Part {
 public:
  /// The state of the run when a call without CUDA began.
  struct Watch {
    Watch(uint64_t steps, size_t gaps, Store& store) : steps(steps), gaps(gaps), writes(store) {}

    uint64_t steps;
    size_t gaps;
    Store::WriteWatch writes;
  };

  DataFunctions(State& state, Interpreter& parts)
      : Part(state, parts), storesRun_(program_.code().nodes.size()) {}

  /// Judges by the signature, of a function that hands its work to unseen code.
  bool bySignature(FunctionId id);
  /// Judges by what a long call of a function without CUDA was seen to write.
  void learn(const Call& call, llvm::ArrayRef<Value> values, const Watch& watch);
  void noteStore(const ir::Node& node) { storesRun_[program_.idOf(node)] = true; }
  /// Havocs what a call of one that was learnt would write.
  Value skip(const Call& call, llvm::ArrayRef<Value> values);

 private:
  bool hasRunAllStores(FunctionId root);

  std::vector<bool> storesRun_;  ///< By node.
};

}  // namespace vramscope
