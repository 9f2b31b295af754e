#pragma once

#include "analyzer/models/context.h"
#include "analyzer/state/transaction.h"

namespace vramscope {

class Evaluator;
class LoopEngine;
class Globals;
class SummaryEngine;
class Attempts;
struct ModelContext;
struct Interpreter;

/// Finds the target of a call, and enters it, models it or assumes its effect.
class CallEngine final : public Engine {
 public:
  CallEngine(State& state, Interpreter& parts);

  Value evaluateCall(const ir::Node& node);
  /// A DynamicCast or a VirtualBase.
  Value evaluateCast(const ir::Node& node);
  /// The standard library may call an object's overriders of its own virtual functions at any time.
  /// `node` has set the object's class.
  void allowForOverriders(const ir::Node& node, Value object);

  Value invoke(const ir::Node& site, FunctionId id, llvm::ArrayRef<Value> values,
               llvm::ArrayRef<ir::NodeId> nodes = {}) override;
  Value invokeCallable(const ir::Node& site, Typed callable, llvm::ArrayRef<Typed> arguments,
                       Value place = nullptr) override;
  Value invokePointer(const ir::Node& site, Value callee, llvm::ArrayRef<Value> values,
                      ir::TypeId result) override;
  void construct(const Call& call, Value place) override;
  void copyConstruct(const ir::Node& site, Value place, Value from, ir::TypeId type,
                     bool moves = false) override;
  void destroy(const ir::Node& site, Value object, ir::TypeId type) override;
  void repeat(const ir::Node& node, Value count, llvm::function_ref<void(Value)> body) override;
  Value unseenCall(const Call& call) override;
  Value libraryVariable(llvm::StringRef name) override;
  void atExit(Value function) override { exitHandlers_.push_back({flow_.path(), function}); }
  void endThread(const ir::Node& site) override;

  // library_exceptions.cpp
  void throwIf(const Call& call, Cond when, size_t which = 0) override;
  void mayThrow(const Call& call) override;
  Value boxException(Typed exception) override;
  void holdException(const ir::Node& site, Value box, int change) override;
  Value currentException() override;
  Value catchAll(llvm::function_ref<void()> code) override;
  void rethrow(const ir::Node& site, Value box) override;

  /// From now on, shared functions are not entered.
  void passOverShared() { passesOver_ = true; }

  /// Code that is not in sight runs. It may change what it has been given, and call that.
  void runUnseenCode(const ir::Node& site);

  /// Runs a global's initialiser as if no call were in progress.
  void initialize(FunctionId initializer);
  void runExitHandlers(const ir::Node& site);
  size_t exitHandlerCount() const { return exitHandlers_.size(); }
  /// The last call that was entered from the user's code; 0 for none.
  PathId lastCall() const { return lastCall_; }
  /// The variables of `main`, which live as long as globals do.
  llvm::ArrayRef<Value> mainSlots() const { return mainSlots_; }

 private:
  // calls.cpp
  Value dispatch(const Call& call, llvm::ArrayRef<Value> values);
  Call callOf(const ir::Node& site, FunctionId id, llvm::ArrayRef<Value> values,
              llvm::ArrayRef<ir::NodeId> nodes) const;
  Value interpret(const Call& call, llvm::ArrayRef<Value> values, PathId path);

  // call_policy.cpp
  /// Runs a function with a body, or applies its summary.
  Value runOrSummarize(const Call& call, llvm::ArrayRef<Value> values);
  /// Why a call is not to be run; nothing if it is. Each level of a recursion gets one `path`.
  std::optional<Shortcut> reasonToSummarize(const Call& call, PathId& path);
  /// The result of a function of unknown numbers alone, as a term; else null.
  Value formulaOf(const Call& call);
  bool isOutOfFocus(const Call& call);
  /// Whether all that a function can change are arrays of numbers which its parameters point to.
  bool onlyWritesData(FunctionId id);

  // callables.cpp
  /// Of an object whose class is not known. Every call on that object gets the same answer.
  Cond askOfClass(const ir::Node& node, Value tag, const std::string& question);
  Value dispatchVirtual(const ir::Node& node, FunctionId target,
                        llvm::MutableArrayRef<Value> values, size_t self,
                        llvm::ArrayRef<ir::NodeId> nodes);
  /// Calls a function whose address was taken, which for a virtual one is its overrider's.
  Value invokeByAddress(const ir::Node& site, FunctionId id, llvm::ArrayRef<Value> values);
  Value callAdapted(const ir::Node& site, FunctionId id, Value self,
                    llvm::ArrayRef<Typed> arguments, Value place);

  // library_exceptions.cpp
  Value boxAll(llvm::ArrayRef<PathState::Thrown> exceptions);
  Value newException(const ir::Node& site);

  // unseen.cpp
  Value unknownCall(const ir::Node& site, const std::string& name, llvm::ArrayRef<Value> values,
                    ir::TypeId result);
  void invokeCallbacks(const Call& call);
  /// Unseen code may call what it was given earlier.
  void recallCallbacks(const ir::Node& site, bool isHostOnly);
  void reportHiddenCalls(const Call& call);
  void reportHandlers(const Call& call);

  Workspace& workspace_;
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
  Evaluator& evaluator_;
  LoopEngine& loops_;
  Globals& globals_;
  SummaryEngine& summaries_;
  Attempts& attempts_;
  ModelContext& models_;

  llvm::DenseMap<FunctionId, Model> modelOf_;
  std::vector<Case> exitHandlers_;
  llvm::SmallVector<Value> mainSlots_;

  /// The virtual functions that are being called on an object of unknown class.
  llvm::SmallVector<FunctionId> undecidedCalls_;
  PathId lastCall_ = 0;
  bool passesOver_ = false;
  llvm::DenseMap<FunctionId, bool> onlyWritesData_;
  llvm::DenseMap<ir::TypeId, llvm::SmallVector<FunctionId, 1>> overridersOf_;
  llvm::SetVector<std::pair<FunctionId, PathId>> enrolled_;  ///< Callbacks, and who was given them.
  llvm::DenseMap<Value, Value> answers_;                     ///< Of `askOfClass`.
};

}  // namespace vramscope
