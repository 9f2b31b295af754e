// Calls: finding the callee, entering it, and deciding when not to.

#include <llvm/Support/SaveAndRestore.h>

#include "analyzer/cuda/calls.h"
#include "analyzer/interpreter/interpreter.h"
#include "analyzer/library/models.h"

namespace vramscope {
namespace {

/// Activations of one function, when the inputs leave open whether it recurs.
constexpr unsigned kMaxUndecidedRecursion = 2;
/// A function without loops that has fewer nodes than this is never given up.
constexpr uint32_t kLightWeight = 2'000;

/// Whether a function may do more on a card than launch, copy and wait.
bool mayChangeMemory(const Program& program, FunctionId id) {
  using enum cuda::Operation;
  return (program.facts(id).effects & (kIndirect | kUnseen | kThreads)) != 0 ||
         llvm::any_of(program.reachableWithTables(id), [&](FunctionId callee) {
           const Program::Facts& facts = program.facts(callee);
           return facts.owner != nullptr || facts.pool != nullptr ||
                  (facts.api != nullptr &&
                   !llvm::is_contained({Copy, Fill, Launch, SyncStream, SyncEvent, SyncDevice,
                                        PollStream, PollEvent, Record, Wait, LastError},
                                       facts.api->operation));
         });
}

}  // namespace

Value CallEngine::evaluateCall(const ir::Node& node) {
  const Naming::Mark since = naming_.mark();
  llvm::ArrayRef<ir::NodeId> nodes(program_.children(node).data(), node.childCount);
  llvm::SmallVector<Value, 6> values;
  for (const ir::NodeId child : nodes)
    if (program_.node(child).kind != ir::Kind::Initializer)
      values.push_back(parts_.evaluator.evaluate(child));
  if (flow_.isDead()) return terms_.nothing();
  if (node.kind == ir::Kind::CallIndirect)
    return invokePointer(node, values[0], llvm::ArrayRef(values).drop_front(), node.type);

  const size_t firstSymbol = terms_.symbolCount();
  const FunctionId id = program_.findFunction(node.name);
  if (const cuda::Api* pool = program_.facts(id).pool)
    cuda::request(parts_.models, callOf(node, id, values, nodes), *pool);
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

  if (callee.origin == ir::Origin::User && !callee.isThirdParty) return dispatch(call, values);
  cuda::noteArguments(parts_.models, call);
  const Value result = dispatch(call, values);
  if (const cuda::HandleUse* use = program_.facts(id).handle; use != nullptr && !flow_.isDead())
    cuda::noteHandle(parts_.models, call, *use, result);
  return result;
}

Value CallEngine::dispatch(const Call& call, llvm::ArrayRef<Value> values) {
  const ir::Function& callee = call.callee;
  const ir::Node& site = call.node;
  const FunctionId id = call.id;
  const Program::Facts& facts = program_.facts(id);
  if (facts.api != nullptr) return cuda::call(parts_.models, call, *facts.api);
  if (facts.owner != nullptr) return cuda::callOwner(parts_.models, call, *facts.owner);
  if (callee.origin != ir::Origin::User) {
    if (facts.family != Family::None) reportHiddenCalls(call);
    const auto [model, isNew] = models_.try_emplace(id);
    if (isNew) model->second = findModel(program_, id);
    if (const Model found = model->second)
      if (const Value result = found(parts_.models, call)) return result;
  }
  const size_t holds = history_.holds.size();
  Value result = nullptr;
  if (callee.body == 0)
    result = unseenCall(call);
  else if (budget_.isOnAllowance() || (facts.effects & (kCuda | kThreads)) != 0 ||
           ((facts.effects & kRepeats) == 0 && facts.weight < kLightWeight))
    result = interpret(call, values);
  else if (!parts_.attempts.attempt(site, [&] { result = interpret(call, values); }))
    result = skipCall(call);
  if (callee.origin == ir::Origin::User && call.self != nullptr && call.arguments.empty() &&
      callee.result == 0 &&
      llvm::is_contained({"lock", "unlock"}, llvm::StringRef(program_.text(callee.member))))
    threads_.noteOwnMutex(call, holds);
  return call.place != nullptr ? call.place : result;
}

Value CallEngine::interpret(const Call& call, llvm::ArrayRef<Value> values) {
  if (workspace_.dataByConduct.contains(call.id) && !threads_.hasPendingJobs())
    return parts_.dataFunctions.skip(call, values);
  PathId path = stack_.pathTo(call.node);
  if (const Value result = shortcut(call, path)) return result;
  if (call.node.at.file != 0) lastCall_ = path;
  const ir::Function& callee = call.callee;
  const Program::Facts& facts = program_.facts(call.id);
  const bool host = (facts.effects & (kCuda | kThreads | kIndirect)) == 0;

  Activation frame{.id = call.id,
                   .function = &callee,
                   .caller = &stack_.top(),
                   .path = path,
                   .depth = stack_.top().depth + 1,
                   .entered = flow_.path(),
                   .argumentNodes = call.nodes};
  frame.slots.resize(callee.slots.size());
  const auto current = stack_.enter(frame);
  for (size_t i = 0; i < std::min<size_t>(callee.parameterCount, values.size()); ++i) {
    parts_.evaluator.declare(i);
    if (values[i] != terms_.nothing()) {
      Cell& cell = memory_.cell(frame.slots[i]);
      cell.writes.front().value = values[i];
    }
  }
  const size_t thrown = flow_.thrown().size();
  const Cond halted = flow_.halted();
  std::optional<DataFunctions::Watch> watch;
  if (host && !policy_.countsTurns && (facts.effects & kRepeats) != 0)
    watch.emplace(budget_.steps(), ledger_.unread.size(), store_);
  parts_.evaluator.evaluate(callee.body);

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
  if (watch && flow_.path() == frame.entered) parts_.dataFunctions.learn(call, values, *watch);
  watch.reset();
  if (callee.noReturn && !flow_.isDead()) recorder_.halt(call.node, true);
  if (isMain) {
    llvm::copy_if(frame.slots, std::back_inserter(mainSlots_),
                  [](Value slot) { return slot != nullptr; });
  } else {
    parts_.evaluator.releaseSlots(frame);
  }
  // A destructor has had its chance to free what the object holds.
  if (call.node.has(ir::kScopeEnd) && frame.depth == 2 && call.self != nullptr &&
      call.self->form == Form::Address && policy_.keepsEvidence)
    memory_.edit(call.self->object).dead |=
        flow_.path() & terms_.logic().fault(0) & ~history_.errors;
  if (frame.results.size() == 1) return terms_.resolve(frame.results[0].value, flow_.path());
  return flow_.isDead() ? terms_.nothing() : terms_.latest(frame.results, flow_.path());
}

bool CallEngine::isOutOfFocus(const Call& call) {
  const Program::Facts& facts = program_.facts(call.id);
  return workspace_.focus != nullptr && (facts.effects & kLaunches) != 0 &&
         facts.weight >= kLightWeight &&
         !workspace_.focus->calls.contains(stack_.pathTo(call.node));
}

Value CallEngine::shortcut(const Call& call, PathId& path) {
  const uint16_t effects = program_.facts(call.id).effects & ~kDeepWrites;
  const ir::Type& result = program_.type(call.callee.result);
  const bool pure =
      (effects & ~kRepeats) == 0 && result.isNumber() && call.self == nullptr &&
      llvm::none_of(call.arguments, [](Value one) { return one->points || one->isMarker(); });
  const bool open = llvm::any_of(call.arguments, [](Value one) { return !one->isKnown(); });
  // A loop over unknown numbers reads best as the function that it is: lg2(n).
  auto formula = [&] {
    return terms_.apply(program_.text(call.callee.member), call.arguments, Scalar::of(result),
                        call.id);
  };
  if (pure && open && effects == kRepeats) return formula();
  // What happens under a lock is always followed, so that it is seen to be there.
  if (passesOver_ && workspace_.sharing.isShared(call.id) && stack_.top().depth > 0 &&
      llvm::all_of(threads_.openHolds(), [&](uint32_t index) {
        return history_.holds[index].open.excludes(flow_.path());
      }))
    return passOver(call);
  if (isOutOfFocus(call)) {
    for (const ir::StringId link : workspace_.focus->counters.lookup(path))
      store_.havoc(call.node, parts_.globals.address(link), kWholeObject, Source::Lost);
    return havocOutputs(call, Source::Lost);
  }
  if (parts_.dataFunctions.bySignature(call.id)) return havocOutputs(call);

  unsigned activations = 0;
  bool undecided = false;
  for (const Activation* frame = &stack_.top(); frame != nullptr; frame = frame->caller) {
    if (frame->id != call.id) continue;
    undecided |= frame->entered.withoutFault() != flow_.path().withoutFault();
    ++activations;
    path = frame->path;  // Every level of a recursion counts as the same path.
  }
  if (activations == 0 && stack_.top().depth < limits::kCallDepth) return nullptr;
  if (pure && open) return formula();
  const unsigned limit = undecided ? kMaxUndecidedRecursion : policy_.recursion;
  if (activations < limit && stack_.top().depth < limits::kCallDepth) return nullptr;
  if ((effects & kEvents) != 0) {
    const bool changesMemory = mayChangeMemory(program_, call.id);
    recorder_.approximate(
        path, Shortcut::Recursion, changesMemory ? Bias::Under : Bias::Wider,
        program_.text(call.callee.name) + " calls itself more deeply than is followed");
    if (policy_.keepsEvidence)
      recorder_.reportGap(call.node, GapKind::Budget, program_.text(call.callee.name),
                          "calls of " + program_.text(call.callee.name) + " were followed " +
                              std::to_string(activations != 0 ? activations : limits::kCallDepth) +
                              " deep; how often its events happen is not known",
                          changesMemory);
  }
  return skipCall(call);
}

void CallEngine::repeat(const ir::Node& node, Value count, llvm::function_ref<void(Value)> body) {
  parts_.loops.repeat(node, count, body);
}

Value CallEngine::libraryVariable(llvm::StringRef name) { return parts_.globals.ofLibrary(name); }

void CallEngine::initialize(FunctionId initializer) {
  Activation outside;
  const auto frame = stack_.enter(outside);

  const llvm::SaveAndRestore host(store_.loops().inHostLoop, false);
  const llvm::SaveAndRestore coarse(store_.coarse(), {});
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
  for (const std::vector<Case> handlers = std::exchange(exitHandlers_, {});
       const Case& handler : llvm::reverse(handlers))
    flow_.when(handler.when, [&] { invokePointer(site, handler.value, {}, 0); });
  flow_.revive(~halted);
  flow_.end(halted);
}

}  // namespace vramscope
