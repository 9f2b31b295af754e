#pragma once

// What leads to a call: the functions above it, and the locks that they hold.

#include <map>

#include "rust/call_graph.h"

namespace vramscope::rust {

/// The locks around a call by mutex, each with its routes times their turns as `turns`.
using Holdings = std::map<std::string, Holding>;

class Routes {
 public:
  explicit Routes(const CallGraph& graph);

  Holdings around(const Call& call);
  llvm::ArrayRef<const Call*> callersOf(FunctionIndex function) const { return callers_[function]; }
  /// The calls that lead to `function`, the nearest first, each once.
  std::vector<const Call*> leadingTo(FunctionIndex function) const;

 private:
  const Holdings& aroundFunction(FunctionIndex function);

  std::vector<std::vector<const Call*>> callers_;
  std::map<FunctionIndex, Holdings> known_;
  std::vector<bool> open_;
};

/// Adds the locks of one more route to those of the earlier ones, of which there may be none.
void addRoute(Holdings& all, const Holdings& route, bool first);

}  // namespace vramscope::rust
