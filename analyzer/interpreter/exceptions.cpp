// Throwing and catching. A throw sets its paths aside; the scopes that they pass run their
// clean-ups for them, and a handler takes them up again.

#include "analyzer/interpreter/machine.h"

namespace vramscope {
namespace {

/// A handler that can receive more exceptions than this knows nothing of the object.
constexpr size_t kMaxExceptionObjects = 8;

}  // namespace

void Machine::evaluateThrow(const ir::Node& node) {
  const Value object = node.childCount > 0 ? evaluateChild(node, 0) : nullptr;
  if (path_.isFalse()) return;
  recordLeave(node, "throw");
  markFailure(node, "throws");
  if (path_.isFalse()) return;
  path_ = path_.widened();
  if (object != nullptr)
    thrown_.push_back({path_, node.type, object});
  else if (!handling_.empty())
    thrown_.push_back({path_, handling_.back().type, handling_.back().object});
  else
    halted_ |= path_;
  path_ = {};
}

void Machine::evaluateTry(const ir::Node& node) {
  const size_t base = thrown_.size();
  const Cond entered = path_;
  evaluateChild(node, 0);
  if (thrown_.size() == base) return;
  std::vector<Thrown> pending(thrown_.begin() + static_cast<ptrdiff_t>(base), thrown_.end());
  thrown_.resize(base);
  Cond done = path_;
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
    path_ = caught.when & entered & ~halted_;
    if (path_.isFalse()) continue;
    caught.object = objects.size() <= kMaxExceptionObjects
                        ? terms_.latest(objects, path_)
                        : create({.storage = Storage::Heap, .fill = forgotten(handler)});
    declare(handler.value);
    store(slotAddress(handler.value), caught.object);
    handling_.push_back(caught);
    evaluateChild(handler, 0);
    handling_.pop_back();
    done |= path_;
  }
  llvm::append_range(thrown_, pending);
  path_ = done;
}

void Machine::terminateOnThrow(size_t base) {
  for (size_t i = base; i < thrown_.size(); ++i) halted_ |= thrown_[i].when;
  thrown_.resize(base);
}

}  // namespace vramscope
