// Branches, scopes with their clean-ups, and jumps.

#include <llvm/Support/SaveAndRestore.h>

#include "analyzer/interpreter/machine.h"

namespace vramscope {
namespace {

using ir::Kind;

/// How often a backward goto is followed.
constexpr int kMaxSurveyRepeats = 2;
constexpr int kMaxCountRepeats = 1000;

}  // namespace

Value Machine::evaluateControl(const ir::Node& node) {
  switch (node.kind) {
    case Kind::Sequence: return evaluateSteps(node);
    case Kind::Scope: return evaluateScope(node);
    case Kind::Select: {
      const Value test = evaluateChild(node, 0);
      const Cond holds = test->form >= Form::Undefined ? Cond::of(true) : terms_.truth(test);
      if (!node.has(ir::kHasLabel))
        return branch(
            holds, [&] { return evaluateChild(node, 1); }, [&] { return evaluateChild(node, 2); });
      // A jump may enter a branch that the test does not.
      const auto [then, otherwise] = split(holds);
      path_ = then;
      evaluateChild(node, 1);
      const Cond first = std::exchange(path_, otherwise);
      evaluateChild(node, 2);
      path_ |= first;
      break;
    }
    case Kind::Cleanup: cleanups_.push_back({&node, path_, thrown_.size()}); break;
    case Kind::Once:
      once(evaluateChild(node, 0), node.text, [&] { evaluateChild(node, 1); });
      break;
    case Kind::Assert: evaluateAssert(node); break;
    case Kind::Loop: evaluateLoop(node); break;
    case Kind::Switch: evaluateSwitch(node); break;
    case Kind::Label: path_ |= std::exchange(frame_->jumps[node.value], {}) & ~halted_; break;
    case Kind::Goto:
      recordLeave(node, "goto");
      if (path_.withoutFault().isFalse()) path_ = path_.widened() & frame_->entered;
      frame_->jumps[node.value] |= std::exchange(path_, {});
      break;
    case Kind::Break: frame_->breakables.back().breaks |= std::exchange(path_, {}); break;
    case Kind::Continue:
      llvm::find_if(llvm::reverse(frame_->breakables), [](const Breakable& one) {
        return one.isLoop;
      })->continues |= std::exchange(path_, {});
      break;
    case Kind::Return: evaluateReturn(node); break;
    case Kind::Try: evaluateTry(node); break;
    case Kind::Throw: evaluateThrow(node); break;
    default: break;
  }
  return nothing_;
}

std::pair<Cond, Cond> Machine::split(Cond condition) {
  if (condition.isConstant())
    return condition.isTrue() ? std::pair(path_, Cond()) : std::pair(Cond(), path_);
  const Cond laws = terms_.axioms(condition);
  if (path_.excludes(condition & laws)) return {Cond(), path_};
  if (path_.excludes(~condition & laws)) return {path_, Cond()};
  return {path_ & condition, path_ & ~condition};
}

Value Machine::branch(Cond condition, llvm::function_ref<Value()> then,
                      llvm::function_ref<Value()> otherwise) {
  if (path_.isFalse()) return nothing_;
  const auto [first, second] = split(condition);
  if (second.isFalse()) return then();
  if (first.isFalse()) return otherwise();
  const Cond whole = path_;
  auto side = [&](Cond share, Cond taken, llvm::function_ref<Value()> code) {
    const llvm::SaveAndRestore outer(branch_);
    if (!taken.withoutFault().isConstant()) {
      history_.branches.push_back({branch_, taken.withoutFault()});
      branch_ = history_.branches.size() - 1;
    }
    path_ = share;
    const Value value = code();
    return Case{path_, path_.isFalse() ? nothing_ : value};
  };
  const Case a = side(first, condition, then);
  const Case b = side(second, ~condition, otherwise);
  path_ = a.when == first && b.when == second ? whole : (a.when | b.when).pruned();
  return terms_.choice(condition, a.value, b.value);
}

void Machine::when(Cond condition, llvm::function_ref<void()> action) {
  if (path_.excludes(condition)) return;
  if (path_.implies(condition)) return action();
  branch(
      condition.given(path_),
      [&] {
        action();
        return nothing_;
      },
      [&] { return nothing_; });
}

Value Machine::evaluateSteps(const ir::Node& node) {
  Value last = nothing_;
  for (const ir::NodeId child : program_.children(node)) last = evaluate(child);
  return last;
}

Value Machine::evaluateScope(const ir::Node& node) {
  const size_t base = cleanups_.size();
  Value last = evaluateSteps(node);
  // What still waits for a label of this block has jumped backwards.
  const int limit = mode_ == Mode::Survey ? kMaxSurveyRepeats : kMaxCountRepeats;
  for (int repeats = 0; node.has(ir::kHasLabel); ++repeats) {
    const std::span<const ir::NodeId> steps = program_.children(node);
    const auto target = std::ranges::find_if(steps, [&](ir::NodeId id) {
      const ir::Node* step = &program_.node(id);
      if (step->kind == Kind::Sequence) step = &program_.node(program_.children(*step)[0]);
      return step->kind == Kind::Label && !frame_->jumps[step->value].isFalse();
    });
    if (target == steps.end()) break;
    const Cond done = std::exchange(path_, {});
    const bool undecided = mode_ == Mode::Count && !done.isFalse() && repeats >= kMaxSurveyRepeats;
    if (repeats >= limit || undecided) {
      history_.truncated.push_back(frame_->path);
      for (auto& [label, waiting] : frame_->jumps) path_ |= std::exchange(waiting, {});
      if (!done.withoutFault().isFalse()) halted_ |= std::exchange(path_, {});
      path_ |= done;
      break;
    }
    for (const ir::NodeId step : std::span(target, steps.end())) last = evaluate(step);
    path_ |= done;
  }
  if (cleanups_.size() > base) runCleanups(base, node.has(ir::kTemporaries));
  return last;
}

/// Every path that registered a clean-up leaves the scope one way or another, unless it has ended.
/// So each clean-up runs once, for all ways out together.
void Machine::runCleanups(size_t base, bool keepExtended) {
  const Cond normal = path_;
  const Cond halted = halted_;
  llvm::SmallVector<Cleanup, 2> kept;
  Cond raised;
  while (cleanups_.size() > base) {
    const Cleanup cleanup = cleanups_.back();
    cleanups_.pop_back();
    if (keepExtended && cleanup.node->has(ir::kExtended)) {
      kept.push_back(cleanup);
      continue;
    }
    path_ = cleanup.when & ~halted_;
    if (cleanup.node->has(ir::kOnThrow)) {
      Cond unwinding;
      for (size_t i = cleanup.thrownBefore; i < thrown_.size(); ++i) unwinding |= thrown_[i].when;
      path_ &= unwinding;
    }
    const size_t thrown = thrown_.size();
    evaluateChild(*cleanup.node, 0);
    for (size_t i = thrown; i < thrown_.size(); ++i) raised |= thrown_[i].when;
  }
  cleanups_.insert(cleanups_.end(), kept.rbegin(), kept.rend());
  path_ = (halted == halted_ ? normal : normal & ~halted_) & ~raised;
}

void Machine::evaluateSwitch(const ir::Node& node) {
  const Value selector = evaluateChild(node, 0);
  const std::span<const ir::NodeId> children = program_.children(node);
  const ir::Node* fallback = nullptr;
  for (const ir::NodeId id : children.subspan(2)) {
    const ir::Node& label = program_.node(id);
    if (label.childCount == 0) fallback = &label;
    if (label.childCount == 0 || path_.isFalse()) continue;
    const Value low = terms_.cast(evaluateChild(label, 0), selector->type);
    const Value high = terms_.cast(evaluateChild(label, 1), selector->type);
    const Cond matches = low == high
                             ? terms_.truth(terms_.comparison(ir::Operator::Equal, selector, low))
                             : ~terms_.less(selector, low) & ~terms_.less(high, selector);
    std::tie(frame_->jumps[label.value], path_) = split(matches);
  }
  if (fallback != nullptr) frame_->jumps[fallback->value] = std::exchange(path_, {});
  frame_->breakables.push_back({.breaks = std::exchange(path_, {}), .isLoop = false});
  evaluateChild(node, 1);
  path_ = (path_ | (frame_->breakables.pop_back_val().breaks & ~halted_)).pruned();
}

void Machine::evaluateReturn(const ir::Node& node) {
  const Value value = node.childCount > 0 ? evaluateChild(node, 0) : nothing_;
  if (path_.isFalse()) return;
  if ((program_.facts(frame_->id).effects & kCuda) != 0) {
    if (node.has(ir::kEarly)) recordLeave(node, "return");
    if (node.has(ir::kFailure) && !path_.implies(frame_->returned) && path_ != frame_->entered)
      markFailure(node, "returns an error");
    if (path_.isFalse()) return;
  }
  if (path_.withoutFault().isFalse()) path_ = path_.widened() & frame_->entered;
  frame_->results.push_back({path_, value});
  frame_->returned |= std::exchange(path_, {});
}

/// Assertions hold on the main path. One about data teaches little and would burden every later
/// condition, so only one that a fault or a constant decides ends its paths.
void Machine::evaluateAssert(const ir::Node& node) {
  const Value test = evaluateChild(node, 0);
  if (path_.isFalse() || test->form >= Form::Undefined) return;
  const Cond holds = terms_.truth(test);
  Cond failing = path_ & ~holds;
  if (!holds.isFalse() && mode_ == Mode::Survey)
    failing &= holds.withoutFault() & ~terms_.logic().fault(0);
  else if (!holds.isFalse())
    return;
  const Cond rest = path_ & ~failing;
  path_ = failing;
  if (markFailure(node, "fails the assertion")) halted_ |= std::exchange(path_, {}).widened();
  path_ |= rest;
}

}  // namespace vramscope
