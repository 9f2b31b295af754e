// Throwing and catching. A throw sets its paths aside; the scopes that they pass run their
// clean-ups for them, and a handler takes them up again.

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
  recorder_.recordLeave(node, "throw");
  recorder_.markRefusal(node, "throws");
  flow_.resume(flow_.path().widened());
  if (object != nullptr)
    flow_.thrown().push_back({flow_.path(), node.type, object, &node});
  else if (!flow_.handling().empty())
    flow_.thrown().push_back(
        {flow_.path(), flow_.handling().back().type, flow_.handling().back().object, &node});
  else
    flow_.end(flow_.path());
  flow_.resume({});
}

void Evaluator::evaluateTry(const ir::Node& node) {
  const size_t base = flow_.thrown().size();
  const Cond entered = flow_.path();
  evaluateChild(node, 0);
  if (flow_.thrown().size() == base) return;
  std::vector<Thrown> pending(flow_.thrown().begin() + static_cast<ptrdiff_t>(base),
                              flow_.thrown().end());
  flow_.thrown().resize(base);
  Cond done = flow_.path();
  for (const ir::NodeId id : program_.children(node).subspan(1)) {
    const ir::Node& handler = program_.node(id);
    const ir::Type& wanted = program_.type(handler.type);
    std::vector<Case> objects;
    Thrown caught{};
    std::erase_if(pending, [&](const Thrown& one) {
      const ir::Type& type = program_.type(one.type);
      const bool matches = handler.type == 0 ||
                           (type.kind == wanted.kind && type.name == wanted.name) ||
                           (wanted.name != 0 && llvm::is_contained(type.bases, wanted.name));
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
