#pragma once

#include "analyzer/interpreter/part.h"
#include "analyzer/models/context.h"

namespace vramscope {

/// Finds the target of a call, and enters it, models it or assumes its effect.
class CallEngine final : Part, public Engine {
 public:
  using Part::Part;

  Value evaluateCall(const ir::Node& node);
  Value evaluateIsA(const ir::Node& node);
  /// A gap, if the standard library can reach CUDA through an object of the class that `node` sets.
  void reportOverriders(const ir::Node& node);

  Value invoke(const ir::Node& site, FunctionId id, llvm::ArrayRef<Value> values,
               llvm::ArrayRef<ir::NodeId> nodes = {}) override;
  Value invokeCallable(const ir::Node& site, Typed callable, llvm::ArrayRef<Typed> arguments,
                       Value place = nullptr) override;
  Value invokePointer(const ir::Node& site, Value callee, llvm::ArrayRef<Value> values,
                      ir::TypeId result) override;
  void construct(const Call& call, Value place) override;
  void copyConstruct(const ir::Node& site, Value place, Value from, ir::TypeId type) override;
  void destroy(const ir::Node& site, Value object, ir::TypeId type) override;
  void repeat(const ir::Node& node, Value count, llvm::function_ref<void(Value)> body) override;
  Value unseenCall(const Call& call) override;
  Value libraryVariable(llvm::StringRef name) override;
  void atExit(Value function) override { exitHandlers_.push_back({flow_.path(), function}); }

  /// From now on, shared functions are not entered.
  void passOverShared() { passesOver_ = true; }

  /// Havocs all that a statement of the top function may write, instead of running it.
  void skipCode(const ir::Node& code);
  /// The havoc alone. Returns whether the statement can leave by a return or a goto.
  bool havocWritesOf(const ir::Node& code);
  /// Runs a global's initialiser as if no call were in progress.
  void initialize(FunctionId initializer);
  void runExitHandlers(const ir::Node& site);
  bool hasExitHandlers() const { return !exitHandlers_.empty(); }
  /// The last call that was entered from the user's code; 0 for none.
  PathId lastCall() const { return lastCall_; }
  /// The variables of `main`, which live as long as globals do.
  llvm::ArrayRef<Value> mainSlots() const { return mainSlots_; }

 private:
  // calls.cpp
  Value dispatch(const Call& call, llvm::ArrayRef<Value> values);
  Call callOf(const ir::Node& site, FunctionId id, llvm::ArrayRef<Value> values,
              llvm::ArrayRef<ir::NodeId> nodes) const;
  Value interpret(const Call& call, llvm::ArrayRef<Value> values);
  bool isOutOfFocus(const Call& call);
  /// The result of a call that need not, or cannot, be entered; else null.
  Value shortcut(const Call& call, PathId& path);

  // callables.cpp
  Value dispatchVirtual(const ir::Node& node, FunctionId target,
                        llvm::MutableArrayRef<Value> values, size_t self,
                        llvm::ArrayRef<ir::NodeId> nodes);
  /// Calls a function whose address was taken, which for a virtual one is its overrider's.
  Value invokeByAddress(const ir::Node& site, FunctionId id, llvm::ArrayRef<Value> values);
  bool derives(ir::TypeId type, ir::TypeId base) const;
  Value callAdapted(const ir::Node& site, FunctionId id, Value self,
                    llvm::ArrayRef<Typed> arguments, Value place);

  // unseen.cpp
  /// Havocs all that a function with a body may write.
  Value skipCall(const Call& call);
  /// The same for a shared function, which may also free, allocate and choose another card.
  Value passOver(const Call& call);
  Value havocEffects(const Call& call);
  /// Havocs the result, and what the arguments point to directly.
  Value havocOutputs(const Call& call, Source source = Source::Unseen);
  /// Havocs what the functions that `roots` may call write by name.
  void havocGlobalsOf(const ir::Node& site, llvm::ArrayRef<FunctionId> roots);
  /// Havocs the objects that `values` lead to, beyond those that they point to themselves.
  void havocBehind(const ir::Node& site, llvm::ArrayRef<Value> values, bool exposes);
  /// Unseen code has run: it may have changed all that it has been given, or can name.
  void havocExposed(const ir::Node& site, llvm::ArrayRef<Value> given);
  Value unknownCall(const ir::Node& site, const std::string& name, llvm::ArrayRef<Value> values,
                    ir::TypeId result);
  void havocArgument(const Call& call, size_t index, Value value, Source source);
  void havocCaptures(const Call& call, Value closure, const ir::Type& type);
  void invokeCallbacks(const Call& call);
  /// Unseen code may call what it was given earlier.
  void recallCallbacks(const Call& call);
  void reportHiddenCalls(const Call& call);
  void reportHandlers(const Call& call);
  void havocRanges(const Call& call);

  llvm::DenseMap<FunctionId, Model> models_;
  std::vector<Case> exitHandlers_;
  llvm::SmallVector<Value> mainSlots_;

  PathId lastCall_ = 0;
  bool passesOver_ = false;
  llvm::DenseMap<FunctionId, std::vector<ir::StringId>> globalsWritten_;  ///< Through any calls.
  llvm::SetVector<std::pair<FunctionId, PathId>> enrolled_;  ///< Callbacks, and who was given them.
  std::vector<ObjectId> exposed_;  ///< The objects whose addresses unseen code has.
};

}  // namespace vramscope
