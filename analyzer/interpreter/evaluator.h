#pragma once

#include "analyzer/state/transaction.h"

namespace vramscope {

class LoopEngine;
class CallEngine;
class Globals;
class SummaryEngine;
struct ModelContext;
struct Interpreter;

/// Runs the nodes of the top function on the current paths, and hands loops and calls on.
class Evaluator {
 public:
  Evaluator(State& state, Interpreter& parts);

  Value evaluate(ir::NodeId id);
  Value evaluateChild(const ir::Node& node, size_t index) {
    return evaluate(program_.children(node)[index]);
  }
  /// The values of the children of a call or a launch, but for an Initializer.
  llvm::SmallVector<Value> evaluateOperands(const ir::Node& node);
  /// Throws an object on the current paths.
  void raise(const ir::Node& node, ir::TypeId type, Value object);
  /// Throws again, each on its own paths.
  void raiseAll(const ir::Node& node, llvm::ArrayRef<PathState::Thrown> exceptions);
  /// Adds to the count of those who keep an exception alive, and destroys it when none is left.
  void hold(const ir::Node& node, Typed exception, int change);
  /// Whether some handler around the current statement may take an exception of a type.
  bool mayBeCaught(ir::TypeId type);
  /// Runs code under a handler for everything, and returns what that takes, by type.
  llvm::SmallVector<PathState::Thrown, 1> catchAll(llvm::function_ref<void()> code);
  /// Begins the life of a slot of the top function.
  void declare(size_t slot);
  /// Ends the life of the slots that nothing can point to.
  void releaseSlots(const Activation& frame);
  /// Runs the clean-ups after the first `base`.
  void runCleanups(size_t base, bool keepExtended);

 private:
  /// Notes the end of a variable that queued work has been given.
  void endScope(Value variable, const ir::Node& body);
  // expressions.cpp
  Value withinArray(const ir::Node& node, Value index);
  Value slotAddress(size_t slot);
  // accesses.cpp
  /// The load and the store that a Load, a Store or an Update node makes.
  Value fetch(const ir::Node& node, Value address, ir::StringId text);
  void assign(const ir::Node& node, Value address, Value before, Value value);
  Value evaluateBinary(const ir::Node& node);
  Value evaluateStore(const ir::Node& node);
  Value evaluateUpdate(const ir::Node& node);
  Value evaluateOpaque(const ir::Node& node);
  Value evaluateNew(const ir::Node& node);
  Value arithmetic(const ir::Node& node, Value left, Value right, Scalar type);
  /// Where two pointers to different objects are equal after all.
  Cond coincide(const ir::Node& node, Value left, Value right);
  /// Two objects of the program's own lie in some order, and always in the same.
  std::optional<Cond> liesBelow(Value left, Value right);
  Value convert(const ir::Node& node, Value operand);
  Scalar scalar(ir::TypeId type) const { return Scalar::of(program_.type(type)); }

  // control.cpp
  Value evaluateControl(const ir::Node& node);
  Value evaluateSteps(const ir::Node& node);
  Value evaluateScope(const ir::Node& node);
  void repeatForJumps(const ir::Node& block);
  void evaluateOnce(const ir::Node& node);
  void evaluateSwitch(const ir::Node& node);
  void evaluateReturn(const ir::Node& node);
  void evaluateAssert(const ir::Node& node);

  // exceptions.cpp
  void evaluateThrow(const ir::Node& node);
  void evaluateTry(const ir::Node& node);

  const Program& program_;
  const Policy& policy_;
  Terms& terms_;
  Memory& memory_;
  const History& history_;
  Budget& budget_;
  CallStack& stack_;
  PathState& flow_;
  Inputs& inputs_;
  Store& store_;
  Recorder& recorder_;
  Concurrency& threads_;
  Naming& naming_;
  LoopEngine& loops_;
  CallEngine& calls_;
  Globals& globals_;
  SummaryEngine& summaries_;
  ModelContext& models_;

  llvm::DenseMap<ir::StringId, Value> literals_;
  std::vector<ObjectId> freeScalars_;
  /// By two addresses and the origins of their objects, whose numbers a rollback may use again.
  llvm::DenseMap<std::tuple<Value, Value, uint64_t>, Cond> coincidences_;
};

}  // namespace vramscope
