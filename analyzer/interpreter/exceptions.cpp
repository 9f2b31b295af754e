// Throwing and catching. A throw sets its paths aside; the scopes that they pass run their
// clean-ups for them, and a handler takes them up again.

#include <llvm/ADT/ScopeExit.h>
#include "analyzer/interpreter/interpreter.h"

namespace vramscope {
namespace {

using Thrown = PathState::Thrown;

/// A handler that can receive more exceptions than this knows nothing of the object.
constexpr size_t kMaxExceptionObjects = 8;

constexpr int64_t kCountBytes = 8;

/// Joins the exceptions of each type into one.
llvm::SmallVector<Thrown, 1> byType(llvm::ArrayRef<Thrown> all, const Program& program,
                                    Terms& terms, llvm::function_ref<Value()> unknown) {
  llvm::SmallMapVector<std::pair<ir::StringId, uint64_t>, std::pair<Thrown, std::vector<Case>>, 1>
      groups;
  for (const Thrown& one : all) {
    const ir::Type& type = program.type(one.type);
    auto& [joined, objects] = groups[{type.name, type.name != 0 ? 0 : one.type}];
    joined = {joined.when | one.when, one.type, one.object, one.node};
    objects.push_back({one.when, one.object});
  }
  llvm::SmallVector<Thrown, 1> joined;
  for (auto& [one, objects] : llvm::make_second_range(groups)) {
    one.object =
        objects.size() <= kMaxExceptionObjects ? terms.latest(objects, one.when) : unknown();
    joined.push_back(one);
  }
  return joined;
}

}  // namespace

void Evaluator::evaluateThrow(const ir::Node& node) {
  const Value object = node.childCount > 0 ? evaluateChild(node, 0) : nullptr;
  if (flow_.isDead()) return;
  if (object != nullptr) return raise(node, node.type, object);
  if (!flow_.handling().empty()) {
    const llvm::SmallVector<Thrown> again = llvm::to_vector(flow_.handling().back());
    for (const Thrown& one : again)
      flow_.when(one.when, [&] { hold(node, {one.object, one.type}, 1); });
    raiseAll(node, again);
  }
  if (!flow_.isDead()) raise(node, 0, nullptr);
}

void Evaluator::hold(const ir::Node& node, Typed exception, int change) {
  const FunctionId destructor = program_.findFunction(program_.type(exception.type).destructor);
  if (destructor == kNoFunction || (program_.facts(destructor).effects & kReachesOut) == 0) return;
  // The holders other than the first are counted in front of the object.
  const Value others = terms_.advance(exception.address, -kCountBytes);
  for (const Case& target : store_.targets(others))
    if (memory_.find(target.value) == nullptr)
      memory_.cell(target.value).writes.front().value = terms_.constant(0, kLong);
  const Value count =
      terms_.add(store_.loadNumber(others, kLong, "holders"), terms_.constant(change, kLong));
  store_.store(others, count);
  flow_.when(terms_.less(count, terms_.constant(0, kLong)),
             [&] { calls_.destroy(node, exception.address, exception.type); });
}

void Evaluator::raiseAll(const ir::Node& node, llvm::ArrayRef<Thrown> exceptions) {
  if (exceptions.size() == 1) return raise(node, exceptions[0].type, exceptions[0].object);
  for (const Thrown& one : exceptions)
    flow_.when(one.when, [&] { raise(node, one.type, one.object); });
}

bool Evaluator::mayBeCaught(ir::TypeId type) {
  return llvm::any_of(flow_.handlers(), [&](const ir::Node* handler) {
    return type == 0 || program_.catches(*handler, type);
  });
}

llvm::SmallVector<Thrown, 1> Evaluator::catchAll(llvm::function_ref<void()> code) {
  const size_t base = flow_.thrown().size();
  const Cond entered = flow_.path();
  {
    flow_.handlers().push_back(&program_.node(0));
    const llvm::scope_exit leave([&] { flow_.handlers().pop_back(); });
    code();
  }
  llvm::SmallVector<Thrown, 1> caught = byType(
      llvm::ArrayRef(flow_.thrown()).drop_front(base), program_, terms_,
      [&] { return store_.create({.storage = Storage::Heap, .fill = inputs_.lostMarker()}); });
  flow_.thrown().resize(base);
  for (Thrown& one : caught) flow_.join(one.when &= entered & ~flow_.halted());
  return caught;
}

void Evaluator::raise(const ir::Node& node, ir::TypeId type, Value object) {
  recorder_.recordLeave(node, "throw");
  recorder_.markRefusal(node, "throws");
  flow_.resume(flow_.path().widened());
  if (object != nullptr)
    flow_.thrown().push_back({flow_.path(), type, object, &node});
  else
    flow_.end(flow_.path());
  flow_.resume({});
}

void Evaluator::evaluateTry(const ir::Node& node) {
  const size_t base = flow_.thrown().size();
  const Cond entered = flow_.path();
  {
    const size_t outer = flow_.handlers().size();
    const llvm::scope_exit leave([&] { flow_.handlers().resize(outer); });
    for (const ir::NodeId id : program_.children(node).subspan(1))
      flow_.handlers().push_back(&program_.node(id));
    evaluateChild(node, 0);
  }
  if (flow_.thrown().size() == base) return;
  std::vector<Thrown> pending(flow_.thrown().begin() + static_cast<ptrdiff_t>(base),
                              flow_.thrown().end());
  flow_.thrown().resize(base);
  Cond done = flow_.path();
  for (const ir::NodeId id : program_.children(node).subspan(1)) {
    const ir::Node& handler = program_.node(id);
    std::vector<Thrown> taken;
    Cond when;
    for (Thrown& one : pending) {
      // An exception of unknown class may be of this one.
      const Cond matches =
          program_.catches(handler, one.type) ? Cond::of(true)
          : one.type != 0 ? Cond()
                          : terms_.truth(terms_.symbol(
                                {.name = "the handler matches", .source = Source::Derived}, kBool));
      if (matches.isFalse()) continue;
      taken.push_back({one.when & matches, one.type, one.object, one.node});
      when |= taken.back().when;
      one.when &= ~matches;
    }
    std::erase_if(pending, [](const Thrown& one) { return one.when.isFalse(); });
    flow_.resume(when & entered & ~flow_.halted());
    if (flow_.isDead()) continue;
    llvm::SmallVector<Thrown, 1> caught = byType(taken, program_, terms_, [&] {
      return store_.create({.storage = Storage::Heap, .fill = inputs_.havocMarker(handler)});
    });
    llvm::SmallVector<Case, 1> parts;
    for (const Thrown& one : caught)
      parts.push_back(
          {one.when,
           terms_.advance(
               one.object,
               program_.type(one.type).offsetOf(program_.type(handler.type).name).value_or(0))});
    declare(handler.value);
    store_.store(slotAddress(handler.value), terms_.latest(parts, flow_.path()));
    flow_.handling().push_back(caught);
    const Cond handled = flow_.path();
    evaluateChild(handler, 0);
    flow_.handling().pop_back();
    // However a path has left the handler, it lets go of the exception.
    const Cond after = flow_.path();
    for (const Thrown& one : caught) {
      flow_.resume(handled & one.when & ~flow_.halted());
      if (!flow_.isDead()) hold(handler, {one.object, one.type}, -1);
    }
    done |= after & ~flow_.halted();
  }
  llvm::append_range(flow_.thrown(), pending);
  flow_.resume(done);
}

}  // namespace vramscope
