#pragma once

// The calls that Rust code makes, each with the locks that its own function holds there.

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include "rust/context.h"
#include "rust/resolver.h"

namespace vramscope::rust {

/// A lock around a call.
struct Holding {
  LockState lock;
  uint64_t turns = 1;  ///< Of the loops that are inside the lock and around the call.
};

struct Call {
  FunctionIndex caller = 0;
  Location at;
  Node node;
  const Context* context = nullptr;
  Targets targets;
  std::string symbol;  ///< What is called outside Rust, or empty.
  std::vector<std::string> arguments;
  bool onlyNamed = false;  ///< `symbol` is used as a value, so its calls are not seen.
  StringRef crate;         ///< The one that wraps CUDA, if `symbol` is a function of such.
  std::vector<Holding> held;
  uint64_t turns = 1;     ///< Of all the loops around it.
  bool detached = false;  ///< It starts a thread or a task, which may outlive any lock.
  bool once = false;      ///< It runs a one-time initialiser.
};

/// A loop without a literal bound counts as this many turns.
inline constexpr uint64_t kManyTurns = 1000;

struct CallGraph {
  /// Those of Items::functions, then the closures, under the names of their functions.
  std::vector<std::string> names;
  std::vector<FunctionIndex> holders;  ///< Of each: itself, or the function that it stands in.
  std::vector<Call> calls;
  std::deque<Context> contexts;
  llvm::DenseMap<const void*, Targets> targetsOf;  ///< Of each call expression.
  /// Every place that takes a lock, with its function.
  std::vector<std::pair<LockState, FunctionIndex>> locks;
};

/// The crates that allocate GPU memory behind safe wrappers.
llvm::ArrayRef<StringRef> gpuCrates();

/// `isCuda` tells CUDA's functions, which other crates may declare.
CallGraph buildCallGraph(const Items& items, llvm::function_ref<bool(StringRef)> isCuda);

}  // namespace vramscope::rust
