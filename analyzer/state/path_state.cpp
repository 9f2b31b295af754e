#include "analyzer/state/path_state.h"
#include <llvm/Support/SaveAndRestore.h>

namespace vramscope {

std::pair<Cond, Cond> PathState::split(Cond condition) {
  if (condition.isConstant())
    return condition.isTrue() ? std::pair(path_, Cond()) : std::pair(Cond(), path_);
  const Cond laws = terms_.axioms(condition);
  if (path_.excludes(condition & laws)) return {Cond(), path_};
  if (path_.excludes(~condition & laws)) return {path_, Cond()};
  return {path_ & condition, path_ & ~condition};
}

Value PathState::branch(Cond condition, llvm::function_ref<Value()> then,
                        llvm::function_ref<Value()> otherwise) {
  if (path_.isFalse()) return terms_.nothing();
  const auto [first, second] = split(condition);
  if (second.isFalse()) return then();
  if (first.isFalse()) return otherwise();
  const Cond whole = path_;
  auto side = [&](Cond share, Cond taken, llvm::function_ref<Value()> code) {
    const llvm::SaveAndRestore outer(branch_);
    if (!taken.withoutFault().isConstant()) enterBranch(taken, false);
    path_ = share;
    const Value value = code();
    return Case{path_, path_.isFalse() ? terms_.nothing() : value};
  };
  const Case a = side(first, condition, then);
  const Case b = side(second, ~condition, otherwise);
  path_ = a.when == first && b.when == second ? whole : (a.when | b.when).pruned();
  return terms_.choice(condition, a.value, b.value);
}

void PathState::when(Cond condition, llvm::function_ref<void()> action) {
  if (path_.excludes(condition)) return;
  if (path_.implies(condition)) return action();
  branch(
      condition.given(path_),
      [&] {
        action();
        return terms_.nothing();
      },
      [&] { return terms_.nothing(); });
}

void PathState::terminateOnThrow(size_t base) {
  for (size_t i = base; i < thrown_.size(); ++i) halted_ |= thrown_[i].when;
  thrown_.resize(base);
}

void PathState::restore(const Checkpoint& checkpoint) {
  path_ = checkpoint.path;
  halted_ = checkpoint.halted;
  cleanups_.resize(checkpoint.cleanups);
  thrown_.resize(checkpoint.thrown);
  handling_.resize(checkpoint.handling);
}

}  // namespace vramscope
