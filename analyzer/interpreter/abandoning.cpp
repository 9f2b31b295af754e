// Host code whose conditions explode, as a sort's do, is given up. All that it may have written
// becomes unknown, and the rest of the entry is still understood.

#include <llvm/Support/SaveAndRestore.h>

#include "analyzer/interpreter/machine.h"

namespace vramscope {
namespace {

/// The nodes that one call or loop without CUDA may add to the conditions: about 30 ms.
constexpr size_t kMaxHostNodes = 100'000;
/// One that was given up before gets much less.
constexpr size_t kMaxRetriedNodes = 5'000;

}  // namespace

bool Machine::attempt(const ir::Node& node, llvm::function_ref<void()> code) {
  if (attempting_) {
    code();
    return true;
  }
  const llvm::SaveAndRestore outermost(attempting_, true);
  const auto saved =
      std::tuple(path_, halted_, loopDepth_, watches_, history_.errors, frame_->returned);
  const auto sizes = std::tuple(cleanups_.size(), thrown_.size(), handling_.size(),
                                frame_->breakables.size(), frame_->results.size());
  const size_t objects = memory_.size();
  const size_t writes = writtenObjects_.size();
  const size_t holds = history_.holds.size();
  Logic& logic = terms_.logic();
  logic.allow(abandoned_.contains(program_.idOf(node)) ? kMaxRetriedNodes : kMaxHostNodes);
  ++watches_;
  writtenObjects_.push_back(0);  // So that no write is taken for the one before it.
  bool finished = true;
  try {
    code();
  } catch (const AllowanceExceeded&) {
    finished = false;
  }
  logic.allow(0);
  watches_ = std::get<3>(saved);
  if (!finished) {
    abandoned_.insert(program_.idOf(node));
    std::tie(path_, halted_, loopDepth_, watches_, history_.errors, frame_->returned) = saved;
    cleanups_.resize(std::get<0>(sizes));
    thrown_.resize(std::get<1>(sizes));
    handling_.resize(std::get<2>(sizes));
    frame_->breakables.resize(std::get<3>(sizes));
    frame_->results.resize(std::get<4>(sizes));
    for (size_t index = holds; index < history_.holds.size(); ++index)
      unlock(node, history_.holds[index].mutex);
    const llvm::SetVector<ObjectId> written(
        writtenObjects_.begin() + static_cast<ptrdiff_t>(writes), writtenObjects_.end());
    for (const ObjectId id : written)
      if (id != 0 && id < objects) forgetWritten(node, id);
  }
  if (watches_ == 0) writtenObjects_.clear();
  return finished;
}

void Machine::commitToAttempt() {
  if (std::exchange(attempting_, false)) terms_.logic().allow(0);
}

Value Machine::skipAbandoned(const Call& call) {
  if ((program_.facts(call.id).effects & kIndirect) != 0) {
    const std::string& name = program_.text(call.callee.name);
    reportGap(call.node, GapKind::Budget, name,
              name + " is too intricate to follow, and so are its calls through pointers");
  }
  return skipCall(call);
}

/// Of an array, anything may have changed; of another object, what has been written at some time
/// on a condition about data.
void Machine::forgetWritten(const ir::Node& cause, ObjectId id) {
  if (memory_[id].isArray || memory_[id].cells.size() == 1)
    return forget(cause, terms_.address(id), kWholeObject);
  llvm::SmallVector<int64_t> offsets;
  for (const Cell& cell : memory_[id].cells)
    if (cell.written &&
        (cell.writes.back().value->fromData || !path_.implies(cell.writes.back().when)))
      offsets.push_back(cell.offset);
  for (const int64_t offset : offsets) forget(cause, terms_.address(id, offset), 1);
}

void Machine::forgetAssignedLocals(const ir::Node& code) {
  for (llvm::SmallVector<const ir::Node*> pending = {&code}; !pending.empty();) {
    const ir::Node& node = *pending.pop_back_val();
    for (const ir::NodeId child : program_.children(node)) pending.push_back(&program_.node(child));
    if (node.kind != ir::Kind::Store && node.kind != ir::Kind::Update) continue;
    const ir::Node& target = program_.node(program_.children(node)[0]);
    if (target.kind == ir::Kind::Local && frame_->slots[target.value] != nullptr)
      forget(code, frame_->slots[target.value], kWholeObject);
  }
}

}  // namespace vramscope
