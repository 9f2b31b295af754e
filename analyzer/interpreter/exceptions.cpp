// Throwing and catching. A throw sets its paths aside; the scopes that they pass run their
// clean-ups for them, and a handler takes them up again.

#include <llvm/ADT/ScopeExit.h>
#include "analyzer/interpreter/interpreter.h"

namespace vramscope {
namespace {

using Thrown = PathState::Thrown;

/// A handler that can receive more exceptions than this knows nothing of the object.
constexpr size_t kMaxExceptionObjects = 8;

}  // namespace

void Evaluator::evaluateThrow(const ir::Node& node) {
  const Value object = node.childCount > 0 ? evaluateChild(node, 0) : nullptr;
  if (flow_.isDead()) return;
  if (object != nullptr) return raise(node, node.type, object);
  if (!flow_.handling().empty())
    return raise(node, flow_.handling().back().type, flow_.handling().back().object);
  raise(node, 0, nullptr);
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

    std::vector<Case> objects;
    Thrown caught{};
    std::erase_if(pending, [&](const Thrown& one) {
      const bool matches = program_.catches(handler, one.type);
      if (matches) {
        objects.push_back({one.when, one.object});
        caught = {caught.when | one.when, one.type, one.object};
      }
      return matches;
    });
    flow_.resume(caught.when & entered & ~flow_.halted());
    if (flow_.isDead()) continue;
    caught.object =
        objects.size() <= kMaxExceptionObjects
            ? terms_.latest(objects, flow_.path())
            : store_.create({.storage = Storage::Heap, .fill = inputs_.havocMarker(handler)});
    declare(handler.value);
    store_.store(slotAddress(handler.value), caught.object);
    flow_.handling().push_back(caught);
    evaluateChild(handler, 0);
    flow_.handling().pop_back();
    done |= flow_.path();
  }
  llvm::append_range(flow_.thrown(), pending);
  flow_.resume(done);
}

}  // namespace vramscope
