#pragma once

#include <llvm/Support/SaveAndRestore.h>

#include <map>

#include "analyzer/state/call.h"
#include "analyzer/state/paths.h"
#include "analyzer/state/scenario.h"

namespace vramscope {

/// The paths that have left the body of a loop or a switch.
struct Breakable {
  Cond breaks;
  Cond continues;
  bool isLoop = true;
};

/// One call of a function that is being interpreted.
struct Activation {
  FunctionId id = kNoFunction;
  const ir::Function* function = &kOutside;
  Activation* caller = nullptr;
  PathId path = 0;
  unsigned depth = 0;
  const ir::Node* access = nullptr;  ///< The node that last began to read memory.
  Cond entered;
  llvm::ArrayRef<ir::NodeId> argumentNodes;
  llvm::SmallVector<Value, 12> slots;
  llvm::SmallVector<Case, 1> results;
  Cond returned;
  llvm::SmallVector<Breakable, 2> breakables;
  std::map<int64_t, Cond> jumps;  ///< The paths that wait for each label.

  /// The function of the activation that calls an entry or an initialiser.
  static inline const ir::Function kOutside;
};

/// The calls in progress, and the names that they give to what they pass on.
class CallStack {
 public:
  CallStack(const Program& program, Paths& paths) : program_(program), paths_(paths) {}
  CallStack(const CallStack&) = delete;
  CallStack& operator=(const CallStack&) = delete;

  Activation& top() { return *top_; }
  const Activation& top() const { return *top_; }
  /// Makes `activation` the top for as long as the result lives.
  [[nodiscard]] llvm::SaveAndRestore<Activation*> enter(Activation& activation) {
    return {top_, &activation};
  }

  Paths& paths() const { return paths_; }
  /// The call path to a node of the top function.
  PathId pathTo(const ir::Node& node) const;
  /// Its key, which tells the place again in another run.
  uint64_t keyOf(const ir::Node& node) const {
    return mix(paths_[top_->path].key, program_.idOf(node));
  }

  /// Tells the turns of the loops around the current statement, likewise.
  uint64_t& turnKey() { return turnKey_; }
  uint64_t turnKey() const { return turnKey_; }

  /// The spellings of an access path, from the top function's outwards through references and
  /// parameters: `input.n`, then `provers[c].n`.
  llvm::SmallVector<Spelling, 4> spellings(llvm::StringRef original, bool throughScalars) const;
  /// An access path as the outermost caller spells it; `sole` drops a wrapper's only member.
  std::string outermostSpelling(ir::NodeId id, bool sole) const;
  std::string spellingOf(const Call& call, size_t argument, bool sole = true) const;

 private:
  const Program& program_;
  Paths& paths_;
  uint64_t turnKey_ = 0;
  Activation outside_;
  Activation* top_ = &outside_;
};

inline llvm::StringRef withoutThis(llvm::StringRef text) {
  text.consume_front("this->");
  return text;
}

}  // namespace vramscope
