#include "analyzer/interpreter/interpreter.h"

namespace vramscope {
namespace {

/// The nodes that one call or loop without CUDA may add to the conditions: about 30 ms.
constexpr size_t kMaxHostNodes = 100'000;
/// One that was given up before gets much less.
constexpr size_t kMaxRetriedNodes = 5'000;

}  // namespace

bool Attempts::attempt(const ir::Node& node, llvm::function_ref<void()> code) {
  if (budget_.isOnAllowance()) {
    code();
    return true;
  }
  Activation& frame = stack_.top();
  const PathState::Checkpoint checkpoint = flow_.checkpoint();
  const std::tuple saved(store_.loops().depth, history_.errors, frame.returned);
  const size_t breakables = frame.breakables.size();
  const size_t results = frame.results.size();
  const size_t holds = history_.holds.size();
  const Store::WriteWatch watch(store_);
  budget_.allow(abandoned_.contains(program_.idOf(node)) ? kMaxRetriedNodes : kMaxHostNodes);
  try {
    code();
    budget_.liftAllowance();
    return true;
  } catch (const AllowanceExceeded&) {
    budget_.liftAllowance();
  }
  abandoned_.insert(program_.idOf(node));
  flow_.restore(checkpoint);
  std::tie(store_.loops().depth, history_.errors, frame.returned) = saved;
  frame.breakables.resize(breakables);
  frame.results.resize(results);
  for (size_t index = holds; index < history_.holds.size(); ++index)
    threads_.unlock(node, history_.holds[index].mutex);
  for (const ObjectId id : watch.written()) store_.havocWritten(node, id);
  return false;
}

void Attempts::havocAssignedLocals(const ir::Node& code) {
  for (llvm::SmallVector<const ir::Node*> pending = {&code}; !pending.empty();) {
    const ir::Node& node = *pending.pop_back_val();
    for (const ir::NodeId child : program_.children(node)) pending.push_back(&program_.node(child));
    if (node.kind != ir::Kind::Store && node.kind != ir::Kind::Update) continue;
    const ir::Node& target = program_.node(program_.children(node)[0]);
    if (target.kind == ir::Kind::Local && stack_.top().slots[target.value] != nullptr)
      store_.havoc(code, stack_.top().slots[target.value], kWholeObject);
  }
}

}  // namespace vramscope
