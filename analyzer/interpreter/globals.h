#pragma once

#include <llvm/ADT/MapVector.h>
#include "analyzer/state/transaction.h"

namespace vramscope {

class CallEngine;
struct Interpreter;

/// Variables with static storage. Each is made and initialised when it is first needed.
class Globals {
 public:
  Globals(State& state, Interpreter& parts);

  /// Code other than `entries` decides the values of `foreign`.
  void prepare(llvm::ArrayRef<FunctionId> entries, llvm::DenseSet<ir::StringId> foreign);
  /// Those that code out of sight could assign, and that the entry may use.
  llvm::ArrayRef<ir::StringId> open() const { return open_.getArrayRef(); }
  Value address(ir::StringId link);
  /// Those that have been needed so far, by their link names. A started thread's own are left out.
  const llvm::MapVector<ir::StringId, Value>& all() const { return globals_; }
  /// One that the C library defines, by its name.
  Value ofLibrary(llvm::StringRef name);
  /// Makes unknown the numbers in those that some function writes. Returns the marker that they
  /// get.
  Value havocWritten();
  /// Runs the initialisers whose time matters: they call CUDA, or use other variables.
  void initializeAll();

  /// A function's static has been constructed on the current paths.
  void noteConstructed(ir::StringId link);

  // teardown.cpp
  /// Runs their destructors as the end of the process does, for the history's epilogue alone.
  void destroyAll(const ir::Node& site);
  /// The same as part of the run, if any of them allocates. Else they change no peak.
  void destroyIfAllocating(const ir::Node& site);
  /// Destroys the statics that were made when there were just so many exit handlers.
  void destroyAfterHandlers(const ir::Node& site, size_t count);
  void destroyThreadLocals(const ir::Node& site);

 private:
  struct Constructed {
    Cond when;
    bool beforeCuda = false;   ///< So CUDA shuts down before its destructor runs.
    size_t olderHandlers = 0;  ///< The exit handlers that run after its destructor.
  };
  using Order = std::vector<std::pair<const ir::Global*, Constructed>>;
  /// Those with destructors that may reach CUDA, oldest first.
  Order constructed() const;
  std::vector<LateCall> destroy(const ir::Node& site, const Order& order, Cond ending);
  void destroy(const ir::Node& site, const ir::Global& global, const Constructed& made,
               std::vector<LateCall>& late);

  State& state_;
  const Program& program_;
  const Policy& policy_;
  Terms& terms_;
  Memory& memory_;
  const History& history_;
  PathState& flow_;
  Inputs& inputs_;
  Store& store_;
  Recorder& recorder_;
  Concurrency& threads_;
  CallEngine& calls_;

  llvm::MapVector<ir::StringId, Constructed> locals_;  ///< The statics of functions.
  llvm::MapVector<ir::StringId, Value> globals_;
  llvm::MapVector<std::pair<ir::StringId, ThreadId>, Value> threadLocals_;  ///< Of started threads.
  bool areDestroyed_ = false;
  bool isStartingThread_ = false;
  llvm::StringMap<Value> ofLibrary_;
  llvm::DenseSet<ir::StringId> foreign_;
  llvm::SetVector<ir::StringId> open_;
};

}  // namespace vramscope
