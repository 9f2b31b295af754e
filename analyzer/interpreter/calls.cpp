// Calls: finding the callee, and entering it.

#include <llvm/Support/SaveAndRestore.h>

#include "analyzer/cuda/calls.h"
#include "analyzer/interpreter/interpreter.h"
#include "analyzer/library/c_globals.h"
#include "analyzer/library/models.h"

namespace vramscope {

Value CallEngine::evaluateCall(const ir::Node& node) {
  const Naming::Mark since = naming_.mark();
  llvm::ArrayRef<ir::NodeId> nodes(program_.children(node).data(), node.childCount);
  llvm::SmallVector<Value> values = evaluator_.evaluateOperands(node);
  if (flow_.isDead()) return terms_.nothing();
  if (node.kind == ir::Kind::CallIndirect)
    return invokePointer(node, values[0], llvm::ArrayRef(values).drop_front(), node.type);

  const size_t firstSymbol = terms_.symbolCount();
  const FunctionId id = program_.findFunction(node.name);
  if (const cuda::Api* pool = program_.facts(id).pool)
    cuda::request(models_, callOf(node, id, values, nodes), *pool);
  const Value result = node.kind == ir::Kind::CallVirtual
                           ? dispatchVirtual(node, id, values, node.value, nodes)
                           : invoke(node, id, values, nodes);
  naming_.nameAcquired(since, node, id, values);
  if (!program_.type(node.type).isNumber() || flow_.isDead()) return result;
  const Value number = inputs_.observe(node, terms_.symbolCount() > firstSymbol + 1
                                                 ? naming_.withoutParsing(node, result, firstSymbol)
                                                 : result);
  return number->varies && !store_.variesNow(number->bare)
             ? naming_.withName(node, node.text, number)
             : number;
}

Call CallEngine::callOf(const ir::Node& site, FunctionId id, llvm::ArrayRef<Value> values,
                        llvm::ArrayRef<ir::NodeId> nodes) const {
  const ir::Function& callee = program_.function(id);
  Call call{.node = site, .id = id, .callee = callee, .arguments = values, .nodes = nodes};
  if (callee.returnsRecord(program_.code().types) && !call.arguments.empty())
    call.place = call.arguments.consume_front();
  if (callee.hasThis && !call.arguments.empty()) call.self = call.arguments.consume_front();
  if (nodes.size() > values.size()) call.initializer = &program_.node(nodes.back());
  return call;
}

Value CallEngine::invoke(const ir::Node& site, FunctionId id, llvm::ArrayRef<Value> values,
                         llvm::ArrayRef<ir::NodeId> nodes) {
  if (flow_.isDead()) return terms_.nothing();
  const ir::Function& callee = program_.function(id);
  const Call call = callOf(site, id, values, nodes);
  stack_.top().access = &site;

  if (callee.origin == ir::Origin::User && !callee.isThirdParty) return dispatch(call, values);
  cuda::noteArguments(models_, call);
  const Value result = dispatch(call, values);
  if (const cuda::HandleUse* use = program_.facts(id).handle; use != nullptr && !flow_.isDead())
    cuda::noteHandle(models_, call, *use, result);
  return result;
}

Value CallEngine::dispatch(const Call& call, llvm::ArrayRef<Value> values) {
  const ir::Function& callee = call.callee;
  const FunctionId id = call.id;
  const Program::Facts& facts = program_.facts(id);
  const llvm::SaveAndRestore skipped(inputs_.skippedCall(), &call);
  if (!keepsErrno(program_, id)) forgetErrno(models_, call.node);
  if (callee.origin == ir::Origin::Toolkit && cuda::isHostFunction(program_.text(callee.name)) &&
      !history_.captures)
    return cuda::launchHostFunction(models_, call);
  if (facts.api != nullptr) return cuda::call(models_, call, *facts.api);
  if (facts.owner != nullptr) return cuda::callOwner(models_, call, *facts.owner);
  if (callee.origin != ir::Origin::User) {
    const auto [model, isNew] = modelOf_.try_emplace(id);
    if (isNew) model->second = findModel(program_, id);
    const uint64_t reads = models_.files.clock();
    if (const Model found = model->second)
      if (const Value result = found(models_, call)) {
        // The calls around this one are not undone, or what the file says would be lost.
        if (models_.files.clock() != reads) budget_.liftAllowance();
        if (facts.family != Family::None) reportHiddenCalls(call);
        // A model takes its memory without a word to the program's own allocator.
        for (const ir::StringId link : callee.hiddenCalls)
          if (const FunctionId hidden = program_.findFunction(link);
              hidden != kNoFunction &&
              program_.text(program_.function(hidden).name) == "operator new")
            summaries_.applyToCallback(call.node, hidden);
        return result;
      }
  }
  const size_t holds = history_.holds.size();
  const Value result = callee.body == 0 ? unseenCall(call) : runOrSummarize(call, values);
  if (callee.origin == ir::Origin::User && call.self != nullptr && call.arguments.empty() &&
      callee.result == 0 &&
      llvm::is_contained({"lock", "unlock"}, llvm::StringRef(program_.text(callee.member))))
    threads_.noteOwnMutex(call, holds);
  // A run that widens may miss that a guard lets go on every path. The summary does not.
  if (callee.origin == ir::Origin::User && callee.body != 0 && budget_.isWidening())
    threads_.releaseLeftSince(call.node, holds, [&] {
      return workspace_.summaries->ofFunction(id).uses[Summary::kLocked].empty();
    });
  return call.place != nullptr ? call.place : result;
}

Value CallEngine::interpret(const Call& call, llvm::ArrayRef<Value> values, PathId path) {
  if (call.node.at.file != 0) lastCall_ = path;
  const ir::Function& callee = call.callee;

  Activation frame{.id = call.id,
                   .function = &callee,
                   .caller = &stack_.top(),
                   .path = path,
                   .depth = stack_.top().depth + 1,
                   .entered = flow_.path(),
                   .argumentNodes = call.nodes};
  frame.slots.resize(callee.slots.size());
  const auto current = stack_.enter(frame);
  const llvm::SaveAndRestore<const Call*> skipped(inputs_.skippedCall(), nullptr);
  for (size_t i = 0; i < std::min<size_t>(callee.parameterCount, values.size()); ++i) {
    evaluator_.declare(i);
    if (values[i] != terms_.nothing()) {
      Cell& cell = memory_.cell(frame.slots[i]);
      cell.writes.front().value = values[i];
      if (const uint64_t bytes = program_.type(callee.slots[i].type).size;
          program_.facts(call.id).slotEscapes[i] && bytes <= sizeof(uint64_t))
        cell.bytes = static_cast<uint8_t>(bytes);
    }
  }
  const size_t thrown = flow_.thrown().size();
  const Cond halted = flow_.halted();
  evaluator_.evaluate(callee.body);

  const bool isMain = frame.depth == 1 && program_.text(callee.name) == "main";
  if (isMain && !flow_.isDead()) frame.results.push_back({flow_.path(), terms_.constant(0, kInt)});
  for (const auto& [label, waiting] : frame.jumps) {
    if (waiting.isFalse()) continue;
    flow_.join(waiting);
    recorder_.reportGap(program_.node(callee.body), GapKind::Unsupported, "goto",
                        "a goto into a loop or back into a nested block is not followed");
  }
  if (callee.noThrow) flow_.terminateOnThrow(thrown);
  flow_.resume(halted == flow_.halted() && thrown == flow_.thrown().size()
                   ? frame.entered
                   : ((flow_.path() | frame.returned) & ~flow_.halted()).pruned());

  if (callee.noReturn && !flow_.isDead()) recorder_.halt(call.node, true);
  if (isMain) {
    llvm::copy_if(frame.slots, std::back_inserter(mainSlots_),
                  [](Value slot) { return slot != nullptr; });
  } else {
    evaluator_.releaseSlots(frame);
  }
  // A destructor has had its chance to free what the object holds.
  if (call.node.has(ir::kScopeEnd) && frame.depth == 2 && call.self != nullptr &&
      call.self->form == Form::Address && policy_.keepsEvidence)
    memory_.edit(call.self->object).dead |=
        flow_.path() & terms_.logic().fault(0) & ~history_.errors;
  if (frame.results.size() == 1) return terms_.resolve(frame.results[0].value, flow_.path());
  return flow_.isDead() ? terms_.nothing() : terms_.latest(frame.results, flow_.path());
}

void CallEngine::repeat(const ir::Node& node, Value count, llvm::function_ref<void(Value)> body) {
  loops_.repeat(node, count, body);
}

void CallEngine::endThread(const ir::Node& site) { globals_.destroyThreadLocals(site); }

Value CallEngine::libraryVariable(llvm::StringRef name) { return globals_.ofLibrary(name); }

void CallEngine::initialize(FunctionId initializer) {
  Activation outside;
  const auto frame = stack_.enter(outside);

  const llvm::SaveAndRestore host(store_.loops().inHostLoop, false);
  const auto ownLoops = loops_.leaveDataLoops();
  const llvm::SaveAndRestore changer(store_.changer(), Changer::None);
  const llvm::SaveAndRestore turn(recorder_.scope().turn, TurnId{0});
  const PathState::Checkpoint before = flow_.checkpoint();
  const size_t journaled = store_.journalSize();
  flow_.resume(~flow_.halted());
  invoke(program_.node(program_.function(initializer).body), initializer, {});
  flow_.terminateOnThrow(before.thrown);
  store_.trimJournal(journaled);
  flow_.cleanups().resize(before.cleanups);
  flow_.resume(before.path);
}

void CallEngine::runExitHandlers(const ir::Node& site) {
  const Cond halted = flow_.halted();
  flow_.resume((flow_.path() | history_.completed).pruned());
  flow_.revive(history_.completed);
  for (std::vector<Case> handlers = std::exchange(exitHandlers_, {}); !handlers.empty();
       handlers.pop_back()) {
    globals_.destroyAfterHandlers(site, handlers.size());
    flow_.when(handlers.back().when, [&] { invokePointer(site, handlers.back().value, {}, 0); });
  }
  flow_.revive(~halted);
  flow_.end(halted);
}

}  // namespace vramscope
