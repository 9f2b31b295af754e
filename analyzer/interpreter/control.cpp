// Branches, scopes with their clean-ups, and jumps.

#include <llvm/Support/SaveAndRestore.h>

#include "analyzer/interpreter/interpreter.h"
#include "analyzer/program/call_sites.h"

namespace vramscope {
namespace {

using ir::Kind;

/// The labels that a statement of a block begins with.
llvm::SmallVector<int64_t, 1> labelsOf(const Program& program, ir::NodeId statement) {
  llvm::SmallVector<int64_t, 1> labels;
  for (const ir::Node* node = &program.node(statement); node->kind != Kind::Label;) {
    if (node->kind != Kind::Sequence ||
        program.node(program.children(*node)[0]).kind != Kind::Label)
      return labels;
    labels.push_back(program.node(program.children(*node)[0]).value);
    node = &program.node(program.children(*node).back());
  }
  if (labels.empty()) labels.push_back(program.node(statement).value);
  return labels;
}

}  // namespace

Value Evaluator::evaluateControl(const ir::Node& node) {
  switch (node.kind) {
    case Kind::Sequence: return evaluateSteps(node);
    case Kind::Scope: return evaluateScope(node);
    case Kind::Select: {
      const Value test = evaluateChild(node, 0);
      const Cond holds =
          test->isMarker() ? Cond::of(true) : recorder_.affordable(node, terms_.truth(test));
      recorder_.noteTest(test);
      if (!node.has(ir::kHasLabel))
        return flow_.branch(
            holds, [&] { return evaluateChild(node, 1); }, [&] { return evaluateChild(node, 2); });
      // A jump may enter a branch that the test does not.
      const auto [then, otherwise] = flow_.split(holds);
      flow_.resume(then);
      evaluateChild(node, 1);
      const Cond first = flow_.suspend();
      flow_.resume(otherwise);
      evaluateChild(node, 2);
      flow_.join(first);
      break;
    }
    case Kind::Cleanup:
      flow_.cleanups().push_back({&node, flow_.path(), flow_.thrown().size()});
      break;
    case Kind::Once: evaluateOnce(node); break;
    case Kind::Assert: evaluateAssert(node); break;
    case Kind::Loop: loops_.evaluateLoop(node); break;
    case Kind::Switch: evaluateSwitch(node); break;
    case Kind::Label:
      flow_.join(std::exchange(stack_.top().jumps[node.value], {}) & ~flow_.halted());
      break;
    case Kind::Goto:
      recorder_.recordLeave(node, "goto");
      if (flow_.path().withoutFault().isFalse())
        flow_.resume(flow_.path().widened() & stack_.top().entered);
      stack_.top().jumps[node.value] |= flow_.suspend();
      break;
    case Kind::Break: stack_.top().breakables.back().breaks |= flow_.suspend(); break;
    case Kind::Continue:
      llvm::find_if(llvm::reverse(stack_.top().breakables), [](const Breakable& one) {
        return one.isLoop;
      })->continues |= flow_.suspend();
      break;
    case Kind::Return: evaluateReturn(node); break;
    case Kind::Try: evaluateTry(node); break;
    case Kind::Throw: evaluateThrow(node); break;
    default: break;
  }
  return terms_.nothing();
}

void Evaluator::evaluateOnce(const ir::Node& node) {
  const Value flag = evaluateChild(node, 0);
  const ir::NodeId body = program_.children(node)[1];
  if (!budget_.isWidening() || !threads_.isOnceFlag(flag) ||
      (program_.effectsOf(body) & (kEvents | kThreads | kIndirect)) != 0) {
    llvm::SmallVector<Value> used;
    if (policy_.countsTurns && history_.threads.size() > 1)
      forEachNode(program_, body, [&](const ir::Node& one) {
        if (one.kind == Kind::Local && stack_.top().slots[one.value] != nullptr)
          used.push_back(stack_.top().slots[one.value]);
      });
    return threads_.once(node, flag, node.text, used, [&] {
      evaluate(body);
      globals_.noteConstructed(program_.node(program_.children(node)[0]).name);
    });
  }
  // The paths that have not come here yet get an unknown value, all at once.
  const Cond paths = flow_.suspend();
  flow_.resume(Cond::of(true));
  threads_.once(node, flag, node.text, {},
                [&] { summaries_.applyToStatement(program_.node(body)); });
  flow_.resume(paths);
}

Value Evaluator::evaluateSteps(const ir::Node& node) {
  Value last = terms_.nothing();
  for (const ir::NodeId child : program_.children(node)) last = evaluate(child);
  return last;
}

Value Evaluator::evaluateScope(const ir::Node& node) {
  const size_t base = flow_.cleanups().size();
  const Value last = evaluateSteps(node);
  if (node.has(ir::kHasLabel)) repeatForJumps(node);
  if (flow_.cleanups().size() > base) runCleanups(base, node.has(ir::kTemporaries));
  return last;
}

/// What still waits for a label of this block has jumped backwards, which makes a loop. The label
/// that a turn begins at is kept in memory, like all else that turns hand on.
void Evaluator::repeatForJumps(const ir::Node& block) {
  llvm::SmallVector<int64_t> labels;
  for (const ir::NodeId step : program_.children(block)) labels.append(labelsOf(program_, step));
  std::map<int64_t, Cond>& jumps = stack_.top().jumps;
  if (llvm::all_of(labels, [&](int64_t label) { return jumps[label].isFalse(); })) return;
  const Value target = store_.create({});
  auto gather = [&] {
    const Cond done = flow_.suspend();
    Cond again;
    for (const int64_t label : labels) {
      flow_.resume(std::exchange(jumps[label], {}) & ~flow_.halted());
      if (!flow_.isDead()) store_.store(target, terms_.constant(label, kLong));
      again |= flow_.path();
    }
    flow_.resume(again);
    return done;
  };
  const Cond done = gather();
  const size_t cleanups = flow_.cleanups().size();
  loops_.repeatWhileAny(block, [&] {
    const Value label = store_.loadNumber(target, kLong, "label");
    for (const int64_t one : labels)
      jumps[one] = flow_.path() & terms_.equal(label, terms_.constant(one, kLong));
    flow_.suspend();
    evaluateSteps(block);
    return gather();
  });
  if (flow_.cleanups().size() > cleanups)
    recorder_.reportGap(block, GapKind::Unsupported, "goto",
                        "a goto back over an object with a destructor is not followed");
  flow_.join(done);
}

/// Every path that registered a clean-up leaves the scope one way or another, unless it has ended.
/// So each clean-up runs once, for all ways out together.
void Evaluator::runCleanups(size_t base, bool keepExtended) {
  const Cond normal = flow_.path();
  const Cond halted = flow_.halted();
  llvm::SmallVector<PathState::Cleanup, 2> kept;
  Cond raised;
  while (flow_.cleanups().size() > base) {
    const PathState::Cleanup cleanup = flow_.cleanups().back();
    flow_.cleanups().pop_back();
    if (keepExtended && cleanup.node->has(ir::kExtended)) {
      kept.push_back(cleanup);
      continue;
    }
    // Were its paths abbreviated, a guard would not know its own lock, and never release it.
    const Cond going = cleanup.when & ~flow_.halted();
    flow_.resume(!budget_.isWidening() || going.implies(cleanup.when) ? going : cleanup.when);
    if (cleanup.node->has(ir::kOnThrow)) {
      Cond unwinding;
      for (size_t i = cleanup.thrownBefore; i < flow_.thrown().size(); ++i)
        unwinding |= flow_.thrown()[i].when;
      flow_.narrow(unwinding);
    }
    const size_t thrown = flow_.thrown().size();
    evaluateChild(*cleanup.node, 0);
    for (size_t i = thrown; i < flow_.thrown().size(); ++i) raised |= flow_.thrown()[i].when;
  }
  flow_.cleanups().insert(flow_.cleanups().end(), kept.rbegin(), kept.rend());
  flow_.resume((halted == flow_.halted() ? normal : normal & ~flow_.halted()) & ~raised);
}

void Evaluator::evaluateSwitch(const ir::Node& node) {
  const Value selector = evaluateChild(node, 0);
  const std::span<const ir::NodeId> children = program_.children(node);
  const ir::Node* fallback = nullptr;
  for (const ir::NodeId id : children.subspan(2)) {
    const ir::Node& label = program_.node(id);
    if (label.childCount == 0) fallback = &label;
    if (label.childCount == 0 || flow_.isDead()) continue;
    const Value low = terms_.cast(evaluateChild(label, 0), selector->type);
    const Value high = terms_.cast(evaluateChild(label, 1), selector->type);
    const Cond matches = low == high
                             ? terms_.truth(terms_.comparison(ir::Operator::Equal, selector, low))
                             : ~terms_.less(selector, low) & ~terms_.less(high, selector);
    const auto [taken, rest] = flow_.split(matches);
    stack_.top().jumps[label.value] = taken;
    flow_.resume(rest);
  }
  if (fallback != nullptr) stack_.top().jumps[fallback->value] = flow_.suspend();
  stack_.top().breakables.push_back({.breaks = flow_.suspend(), .isLoop = false});
  evaluateChild(node, 1);
  flow_.resume(
      (flow_.path() | (stack_.top().breakables.pop_back_val().breaks & ~flow_.halted())).pruned());
}

void Evaluator::evaluateReturn(const ir::Node& node) {
  const Value value = node.childCount > 0 ? evaluateChild(node, 0) : terms_.nothing();
  if (flow_.isDead()) return;
  if ((program_.facts(stack_.top().id).effects & kCuda) != 0) {
    if (node.has(ir::kEarly)) recorder_.recordLeave(node, "return");
    if (node.has(ir::kFailure) && !flow_.path().implies(stack_.top().returned) &&
        flow_.path() != stack_.top().entered)
      recorder_.markRefusal(node, "returns an error");
  }
  if (flow_.path().withoutFault().isFalse())
    flow_.resume(flow_.path().widened() & stack_.top().entered);
  stack_.top().results.push_back({flow_.path(), value});
  stack_.top().returned |= flow_.suspend();
}

/// Assertions hold on the main path. One about data teaches little and would burden every later
/// condition, so only one that a fault or a constant decides ends its paths.
void Evaluator::evaluateAssert(const ir::Node& node) {
  const Value test = evaluateChild(node, 0);
  if (flow_.isDead() || test->isMarker()) return;
  const Cond holds = terms_.truth(test);
  Cond failing = flow_.path() & ~holds;
  if (!holds.isFalse() && policy_.exploresFailures)
    failing &= holds.withoutFault() & ~terms_.logic().fault(0);
  else if (!holds.isFalse())
    return;
  const Cond rest = flow_.path() & ~failing;
  flow_.resume(failing);
  if (!recorder_.ignoresFailure(node) && recorder_.markFailure(node, "fails the assertion"))
    flow_.end(flow_.suspend().widened());
  flow_.join(rest);
}

}  // namespace vramscope
