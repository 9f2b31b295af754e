#pragma once

// Gives values, allocations and locks the names that the user's code has for them.
//
// A wrapper knows its memory only as `d_ptr`. So names are given on the way out: each statement
// that receives what was acquired while it ran renames it, and the outermost one has the last word.

#include "analyzer/state/concurrency.h"

namespace vramscope {

class Naming {
 public:
  /// How much had been acquired when a statement began, so that it can name what it acquires.
  struct Mark {
    size_t blocks;
    size_t holds;
  };

  Naming(const Inputs::Surroundings& around, const PathState& flow, Inputs& inputs, Store& store,
         Recorder& recorder, const Concurrency& threads);

  /// `value`, which formulas then show as `text`.
  Value withName(const ir::Node& node, ir::StringId text, Value value);
  /// Makes an input of a number that a call has pieced together from the bytes of a buffer.
  Value withoutParsing(const ir::Node& call, Value result, size_t firstSymbol);

  Mark mark() const { return {history_.blocks.size(), history_.holds.size()}; }
  void nameStored(Mark since, const ir::Node& store, Value value);
  void nameAcquired(Mark since, const ir::Node& call, FunctionId id, llvm::ArrayRef<Value> values);

 private:
  void nameAdopted(const ir::Node& call, const ir::Function& callee, llvm::ArrayRef<Value> values);
  void nameBlock(Mark since, const ir::Node& site, llvm::StringRef name, Value holder, bool direct,
                 bool byOwner = false);

  const Program& program_;
  Terms& terms_;
  Memory& memory_;
  const History& history_;
  const CallStack& stack_;
  const PathState& flow_;
  Inputs& inputs_;
  Store& store_;
  Recorder& recorder_;
  const Concurrency& threads_;
  llvm::DenseMap<std::pair<uint64_t, Value>, Value> named_;
};

}  // namespace vramscope
