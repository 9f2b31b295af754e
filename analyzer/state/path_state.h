#pragma once

// Every path of an entry runs at once. `path()` is the condition under which the current statement
// runs; a branch narrows it, and a return, break, goto or throw suspends its share until control
// rejoins.

#include "analyzer/state/run.h"

namespace vramscope {

class PathState {
 public:
  struct Cleanup {
    const ir::Node* node;
    Cond when;
    size_t thrownBefore;
  };
  struct Thrown {
    Cond when;
    ir::TypeId type;
    Value object;
    const ir::Node* node = nullptr;
  };
  struct Checkpoint {
    Cond path;
    Cond halted;
    size_t cleanups;
    size_t thrown;
    size_t handling;
  };

  explicit PathState(Run& run) : terms_(run.terms), branches_(run.branches) {}

  Cond path() const { return path_; }
  bool isDead() const { return path_.isFalse(); }
  void resume(Cond paths) { path_ = paths; }
  void join(Cond paths) { path_ |= paths; }
  void narrow(Cond paths) { path_ &= paths; }
  /// Returns the current paths, and leaves none.
  Cond suspend() { return std::exchange(path_, {}); }

  /// The paths that never go on, whatever they were waiting for.
  Cond halted() const { return halted_; }
  void end(Cond paths) { halted_ |= paths; }
  void revive(Cond paths) { halted_ &= ~paths; }

  /// The share of the current paths on which a condition holds, and the rest.
  std::pair<Cond, Cond> split(Cond condition);
  /// Runs one or both parts, each on its share of the current paths, and merges their values.
  Value branch(Cond condition, llvm::function_ref<Value()> then,
               llvm::function_ref<Value()> otherwise);
  void when(Cond condition, llvm::function_ref<void()> action);
  /// The innermost undecided branch. A loop adds its tests, and puts back what it found.
  BranchId& currentBranch() { return branch_; }
  const Branch& innermostBranch() const { return branches_[branch_]; }
  /// Those of the innermost undecided loop, and of the branches within it.
  llvm::SmallVector<Cond> testsInLoop() const {
    llvm::SmallVector<Cond> tests;
    for (BranchId id = branch_; id != 0; id = branches_[id].parent) {
      tests.push_back(branches_[id].taken);
      if (branches_[id].isLoop) return tests;
    }
    return {};
  }
  void enterBranch(Cond taken, bool isLoop) {
    branches_.push_back({branch_, taken.withoutFault(), isLoop});
    branch_ = branches_.size() - 1;
  }

  std::vector<Cleanup>& cleanups() { return cleanups_; }
  /// The exceptions that are on their way to a handler, and those whose handler is running.
  std::vector<Thrown>& thrown() { return thrown_; }
  std::vector<llvm::SmallVector<Thrown, 1>>& handling() { return handling_; }
  /// The handlers of the `try` blocks around the current statement, in all frames.
  std::vector<const ir::Node*>& handlers() { return handlers_; }
  /// Ends the paths that exceptions after the first `base` are leaving on.
  void terminateOnThrow(size_t base);

  Checkpoint checkpoint() const {
    return {path_, halted_, cleanups_.size(), thrown_.size(), handling_.size()};
  }
  /// Goes back to a checkpoint of the same scope or of one around it.
  void restore(const Checkpoint& checkpoint);

 private:
  Terms& terms_;
  std::vector<Branch>& branches_;
  Cond path_ = Cond::of(true);
  Cond halted_;
  BranchId branch_ = 0;
  std::vector<Cleanup> cleanups_;
  std::vector<Thrown> thrown_;
  std::vector<llvm::SmallVector<Thrown, 1>> handling_;
  std::vector<const ir::Node*> handlers_;
};

}  // namespace vramscope
