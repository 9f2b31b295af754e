#pragma once

// All that a model of CUDA or of the standard library may see.

#include "analyzer/state/concurrency.h"
#include "analyzer/state/open_files.h"

namespace vramscope {

/// How a model runs the user's code.
class Engine {
 public:
  Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  virtual Value invoke(const ir::Node& site, FunctionId id, llvm::ArrayRef<Value> values,
                       llvm::ArrayRef<ir::NodeId> nodes = {}) = 0;
  /// Calls a function, function pointer or function object as std::invoke would.
  virtual Value invokeCallable(const ir::Node& site, Typed callable,
                               llvm::ArrayRef<Typed> arguments, Value place = nullptr) = 0;
  virtual Value invokePointer(const ir::Node& site, Value callee, llvm::ArrayRef<Value> values,
                              ir::TypeId result) = 0;
  /// Runs the call's Initializer at `place`.
  virtual void construct(const Call& call, Value place) = 0;
  virtual void copyConstruct(const ir::Node& site, Value place, Value from, ir::TypeId type,
                             bool moves = false) = 0;
  virtual void destroy(const ir::Node& site, Value object, ir::TypeId type) = 0;
  /// Runs `body` for each index below `count`, as a loop of the program would be run.
  virtual void repeat(const ir::Node& node, Value count, llvm::function_ref<void(Value)> body) = 0;
  /// What a call may do when nothing is known of the function.
  virtual Value unseenCall(const Call& call) = 0;
  /// A variable of the C library's, such as `optind`, which the program need not declare.
  virtual Value libraryVariable(llvm::StringRef name) = 0;
  /// Has `function` called when main returns.
  virtual void atExit(Value function) = 0;
  /// Destroys the thread-locals of the current thread.
  virtual void endThread(const ir::Node& site) = 0;

  /// Throws the exception that the library's function has, or the one of that number. Where the
  /// inputs decide it and no handler would take it, it only ends a run, and is left out.
  virtual void throwIf(const Call& call, Cond when, size_t which = 0) = 0;
  /// The same under conditions that are not known.
  virtual void mayThrow(const Call& call) = 0;
  // An exception is kept as a pointer to a box, which is null for none.
  virtual Value boxException(Typed exception) = 0;
  /// Adds to the count of those who keep its exception alive.
  virtual void holdException(const ir::Node& site, Value box, int change) = 0;
  virtual Value currentException() = 0;
  virtual Value catchAll(llvm::function_ref<void()> code) = 0;
  virtual void rethrow(const ir::Node& site, Value box) = 0;

 protected:
  ~Engine() = default;
};

struct ModelContext {
  const Program& program;
  Terms& terms;
  const CallStack& stack;
  PathState& flow;
  Inputs& inputs;
  Store& store;
  OpenFiles& files;
  Recorder& recorder;
  Concurrency& threads;
  Engine& engine;

  /// The call's arguments from `first` on, each in memory of its own if it came by value.
  llvm::SmallVector<Typed> typedArguments(const Call& call, size_t first);
};

/// What a parameter points or refers to; for a class that is passed by value, that class.
inline const ir::Type& referredType(const ModelContext& context, const Call& call,
                                    size_t argument) {
  return context.program.type(context.program.type(call.parameterType(argument)).element);
}

/// Returns the call's result: a scalar, an address for a reference, or anything for void.
using Model = Value (*)(ModelContext&, const Call&);

}  // namespace vramscope
