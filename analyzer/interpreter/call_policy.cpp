// Which calls are run, and which get their summary. Either is sound; the choice is between the
// precision of the result and the time that it takes.

#include "analyzer/interpreter/interpreter.h"

namespace vramscope {
namespace {

/// Activations of one function, when the inputs leave open whether it recurs.
constexpr unsigned kMaxUndecidedRecursion = 2;
/// A function without loops that has fewer nodes than this is not worth a summary.
constexpr uint32_t kLightWeight = 2'000;
/// A function that only works on data is summarised once a call of it has taken this many steps.
constexpr uint64_t kHeavySteps = 600;

/// So many times a run's budget may go to calls with events.
constexpr uint64_t kOverdraft = 4;

/// A record that holds nothing but arrays of numbers, as a field element does.
bool isData(const ir::Type& type) {
  return type.kind == ir::TypeKind::Record && type.leaves.empty() && type.size > 1 &&
         !type.holdsPointers;
}

bool isLight(const Program::Facts& facts) {
  return (facts.effects & kRepeats) == 0 && facts.weight < kLightWeight;
}

}  // namespace

bool CallEngine::onlyWritesData(FunctionId id) {
  const auto [known, isNew] = onlyWritesData_.try_emplace(id);
  if (!isNew) return known->second;
  const ir::Function& function = program_.function(id);
  const auto parameters = llvm::ArrayRef(function.slots).take_front(function.parameterCount);
  const auto pointsToData = [&](const ir::Slot& slot) {
    return isData(program_.type(program_.type(slot.type).element));
  };
  if ((program_.facts(id).effects & (kCuda | kThreads | kIndirect)) != 0 ||
      llvm::none_of(parameters, pointsToData) ||
      program_.type(function.result).kind == ir::TypeKind::Pointer)
    return false;
  const Summary& summary = workspace_.summaries->ofFunction(id);
  return known->second =
             summary.actions == 0 && summary.sites.empty() &&
             summary.uses[Summary::kCalled].empty() &&
             workspace_.firstGapAmong(summary.unseen.getArrayRef()) == kNoFunction &&
             llvm::all_of(summary.writes, [&](const Write& write) {
               const Referent* object = write.to.to;
               return object->kind == Referent::Kind::Unseen ||
                      (object->depth() == 1 && object->from->kind == Referent::Kind::Slot &&
                       pointsToData(parameters[object->from->id]));
             });
}

bool CallEngine::isOutOfFocus(const Call& call) {
  const Program::Facts& facts = program_.facts(call.id);
  return workspace_.focus != nullptr && (facts.effects & kLaunches) != 0 &&
         facts.weight >= kLightWeight &&
         !workspace_.focus->calls.contains(stack_.pathTo(call.node));
}

Value CallEngine::formulaOf(const Call& call) {
  const ir::Type& result = program_.type(call.callee.result);
  if (!result.isNumber() || call.self != nullptr ||
      (program_.facts(call.id).effects & ~(kRepeats | kDeepWrites)) != 0 ||
      llvm::any_of(call.arguments, [](Value one) { return one->points || one->isMarker(); }) ||
      llvm::all_of(call.arguments, std::mem_fn(&Term::isKnown)) ||
      !workspace_.summaries->ofFunction(call.id).isPure())
    return nullptr;
  const Value formula =
      terms_.apply(program_.text(call.callee.member), call.arguments, Scalar::of(result), call.id);
  store_.derivations().noteFormula(formula, call.id);
  return formula;
}

std::optional<Shortcut> CallEngine::reasonToSummarize(const Call& call, PathId& path) {
  const Program::Facts& facts = program_.facts(call.id);
  const Limits& limits = budget_.limits();
  unsigned activations = 0;
  bool isUndecided = false;
  for (const Activation* frame = &stack_.top(); frame != nullptr; frame = frame->caller) {
    if (frame->id != call.id) continue;
    isUndecided |= frame->entered.withoutFault() != flow_.path().withoutFault();
    ++activations;
    path = frame->path;
  }
  if (stack_.top().depth == 0) return std::nullopt;
  if (stack_.top().depth >= limits.callDepth ||
      activations >=
          std::max<uint64_t>(isUndecided ? kMaxUndecidedRecursion : budget_.recursion(), 1))
    return Shortcut::Recursion;
  // Objects of unknown class that hand a call on to each other are a recursion over all the
  // classes.
  if (!undecidedCalls_.empty() && call.node.kind == ir::Kind::CallVirtual && !isLight(facts) &&
      llvm::is_contained(llvm::drop_end(undecidedCalls_), undecidedCalls_.back()) &&
      program_.findFunction(call.node.name) == undecidedCalls_.back())
    return Shortcut::Recursion;
  // What happens under a lock is followed for as long as it can be, so that it is seen to be there.
  if (passesOver_ && workspace_.sharing.isShared(call.id) && !threads_.mayHoldLock())
    return Shortcut::Shared;
  const bool hasEvents = (facts.effects & kEvents) != 0;
  if (!isLight(facts) && !hasEvents && budget_.isSpent()) return Shortcut::Skip;
  // A call with events is run for much longer, since only that lists them.
  const bool isNearEnd = budget_.steps() > limits.steps - (limits.steps / 8) || isAskedToStop();
  const bool isOverdrawn = budget_.steps() > kOverdraft * limits.runSteps ||
                           terms_.logic().excess() > kOverdraft * limits.runNodes;
  if (!isLight(facts) && hasEvents &&
      (isNearEnd || ((isOverdrawn || recorder_.isNearlyFull()) && !threads_.mayHoldLock())))
    return Shortcut::Shared;
  if (limits.forceOneIn != 0 && stack_.keyOf(call.node) % limits.forceOneIn == 0)
    return Shortcut::Skip;
  // What is computed from data is unknown either way.
  const bool handsOver = (facts.effects & ~(kRepeats | kDeepWrites)) == kUnseen;
  if ((handsOver && onlyWritesData(call.id)) ||
      (workspace_.dataFunctions.contains(call.id) && !threads_.hasPendingJobs()))
    return Shortcut::Skip;
  return std::nullopt;
}

Value CallEngine::runOrSummarize(const Call& call, llvm::ArrayRef<Value> values) {
  const Program::Facts& facts = program_.facts(call.id);
  PathId path = stack_.pathTo(call.node);
  const PathId own = path;
  const std::optional<Shortcut> reason = reasonToSummarize(call, path);
  // A loop or a recursion over unknown numbers reads best as the function that it is: lg2(n).
  if (reason || path != own || (facts.effects & kRepeats) != 0)
    if (const Value formula = formulaOf(call)) return formula;
  if (reason) return summaries_.applyToCall(call, values, path, *reason);
  if (isOutOfFocus(call)) return summaries_.applyOutOfFocus(call, values);
  if ((facts.effects & kCuda) != 0 || isLight(facts)) return interpret(call, values, path);
  if ((facts.effects & kThreads) != 0) {
    // The conditions of work on the host are seldom needed again once it has returned.
    const size_t nodes = terms_.logic().size();
    const Value result = interpret(call, values, path);
    terms_.logic().discount(terms_.logic().size() - nodes);
    return result;
  }

  const uint64_t steps = budget_.steps();
  Value result = nullptr;
  if (!attempts_.attempt(call.callee.body, [&] { result = interpret(call, values, path); }))
    return summaries_.applyToCall(call, values, path, Shortcut::Skip);
  if (!policy_.countsTurns && budget_.steps() - steps >= kHeavySteps &&
      !threads_.hasPendingJobs() && (call.callee.result == 0 || call.place != nullptr) &&
      onlyWritesData(call.id))
    workspace_.dataFunctions.insert(call.id);
  return result;
}

}  // namespace vramscope
