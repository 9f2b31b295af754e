// The destructors of statics and of thread-locals. As a rule those of statics change no peak, so
// the run is put back afterwards, and what they did is kept apart for the rules.

#include "analyzer/interpreter/interpreter.h"
#include "analyzer/state/transaction.h"

namespace vramscope {

Globals::Order Globals::constructed() const {
  const bool isProgram = recorder_.scope().round == Round::First;
  Order order;
  bool startsCuda = false;
  for (const ir::Global& global : program_.code().globals) {
    const FunctionId initializer = program_.findFunction(global.initializer);
    startsCuda |= initializer != kNoFunction && (program_.facts(initializer).effects & kCuda) != 0;
    if (!global.isLocal && global.defined && (!global.perThread || globals_.contains(global.link)))
      order.push_back({&global, {Cond::of(true), !startsCuda}});
  }
  for (auto [link, made] : locals_) {
    // A library's caller may have started CUDA long before.
    made.beforeCuda &= isProgram;
    if (const ir::Global* global = program_.findGlobal(link);
        global != nullptr && made.olderHandlers == 0)
      order.emplace_back(global, made);
  }
  std::erase_if(order, [&](const auto& one) {
    const FunctionId id = program_.findFunction(program_.type(one.first->type).destructor);
    return id == kNoFunction || (program_.facts(id).effects & (kCuda | kIndirect)) == 0;
  });
  return order;
}

std::vector<LateCall> Globals::destroy(const ir::Node& site, const Order& order, Cond ending) {
  const llvm::SaveAndRestore loaded(recorder_.scope().unloaded);
  std::vector<LateCall> late;
  for (const auto& [global, made] : llvm::reverse(order)) {
    flow_.revive(ending);
    flow_.resume(ending & made.when);
    destroy(site, *global, made, late);
  }
  return late;
}

void Globals::destroyAll(const ir::Node& site) {
  const Order order = areDestroyed_ ? Order() : constructed();
  if (order.empty()) return;
  const Recorder::Checkpoint start = recorder_.checkpoint();
  Transaction undo(state_);
  std::vector<LateCall> late;
  try {
    late = destroy(site, order, history_.mainPath & (~flow_.halted() | history_.completed));
  } catch (const BudgetExceeded&) {
    // What has been seen until then is true.
    terms_.logic().useReserve();
  }
  recorder_.keepAsEpilogue(start, std::move(late));
  undo.rollback();
}

void Globals::destroyIfAllocating(const ir::Node& site) {
  const Order order = constructed();
  areDestroyed_ = llvm::any_of(order, [&](const auto& one) {
    return llvm::any_of(
        program_.reachableFrom(program_.findFunction(program_.type(one.first->type).destructor)),
        [&](FunctionId id) { return isAllocator(program_, id); });
  });
  if (!areDestroyed_) return;
  const PathState::Checkpoint before = flow_.checkpoint();
  std::vector<LateCall> late = destroy(site, order, flow_.path() | history_.completed);
  recorder_.keepAsEpilogue(recorder_.checkpoint(), std::move(late));
  flow_.restore(before);
}

void Globals::destroyAfterHandlers(const ir::Node& site, size_t count) {
  for (const auto& [link, made] : llvm::to_vector(llvm::reverse(locals_)))
    if (const ir::Global* global = program_.findGlobal(link);
        global != nullptr && made.olderHandlers == count)
      flow_.when(made.when, [&] { calls_.destroy(site, address(link), global->type); });
}

void Globals::destroyThreadLocals(const ir::Node& site) {
  const ThreadId thread = recorder_.scope().thread;
  for (const auto& [key, object] : llvm::to_vector(llvm::reverse(threadLocals_))) {
    if (key.second != thread) continue;
    flow_.when(threads_.isOnceFlag(object) ? threads_.whereInitialized(object) : Cond::of(true),
               [&] { calls_.destroy(site, object, program_.findGlobal(key.first)->type); });
  }
  threadLocals_.remove_if([&](const auto& one) { return one.first.second == thread; });
}

void Globals::destroy(const ir::Node& site, const ir::Global& global, const Constructed& made,
                      std::vector<LateCall>& late) {
  if (flow_.isDead()) return;
  const Value object = address(global.link);
  const Cond unloaded = made.beforeCuda && !global.perThread
                            ? terms_.truth(terms_.symbol(
                                  {.name = "CUDA has shut down", .source = Source::Device}, kBool))
                            : Cond();
  recorder_.scope().unloaded = unloaded;
  const Cond entered = flow_.path();
  const size_t first = history_.occurrences.size();
  const size_t thrown = flow_.thrown().size();
  calls_.destroy(site, object, global.type);
  flow_.terminateOnThrow(thrown);
  const Cond ended = entered & flow_.halted();
  const Cond fatal = ended & unloaded & ~ended.given(~unloaded);
  // The last call that such a path makes is the one whose error ends it. Thrust throws on any.
  for (size_t i = history_.occurrences.size(); i > first && !unloaded.isFalse(); --i) {
    const Occurrence& call = history_.occurrences[i - 1];
    const bool throws = call.action == Action::Free && call.name().starts_with("thrust::");
    if (isHostCode(call.action) || (!throws && call.when.excludes(fatal))) continue;
    late.push_back({call.path, call.name(), &global});
    break;
  }
}

}  // namespace vramscope
