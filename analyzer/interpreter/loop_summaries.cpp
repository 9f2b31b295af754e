// Loops whose turns are not followed from one to the next. Their summary gives memory as it may be
// at the start of any turn, so one turn on that stands for all of them.

#include "analyzer/interpreter/interpreter.h"

namespace vramscope {

bool LoopEngine::isOverData(const LoopCode& code, const LoopRun& run) {
  if (run.hasEvents || (program_.effectsOf(program_.idOf(code.node)) & kIndirect) != 0)
    return false;
  const bool counted = run.trips != nullptr && run.trips->isConstant();
  if (isInDataLoop_) return !counted || run.trips->number() > 1;
  if (!code.written) return false;
  if (run.turns == 0) return run.undecided && overData_.contains(&code.node);
  // Where counters decide the test, the count finds the turn in which it changes. Inside another
  // summary it would seek it again on each attempt.
  const bool hasKnownEnd =
      counted || (policy_.countsTurns && !run.undecided && store_.loops().summaries == 0);
  return run.touchesData && (!hasKnownEnd || run.leavesUnevenly) && mustSummarize(code, run);
}

/// Gives the counter the values that it has in the `turns` that are left.
void LoopEngine::boundCounter(const LoopCode& code, Value first, Value turns) {
  if (first->isMarker() || first->points || !code.stride->isConstant()) return;
  const Wide most = terms_.boundsOf(turns->bare, flow_.path()).second;
  const Wide moved =
      std::min<Wide>(std::max<Wide>(most - 1, 0), kAddressSpace) * code.stride->number();
  const Wide low = first->low + std::min<Wide>(moved, 0);
  const Wide high = first->high + std::max<Wide>(moved, 0);
  if (most > kAddressSpace || low < first->type.min() || high > first->type.max()) return;
  const auto scope = store_.derivingFrom(store_.derivationAt(code.counter));
  const ir::Node& counter = program_.node(program_.children(code.node)[3]);
  store_.store(code.counter,
               terms_.symbol({.name = program_.text(counter.text), .source = Source::Derived},
                             first->type, low, high));
}

void LoopEngine::runFromSummary(const LoopCode& code, LoopRun& run) {
  const bool isData = !run.hasEvents && (run.touchesData || isInDataLoop_ || run.turns == 0);
  const bool isCounted = code.counter != nullptr && code.counter->form == Form::Address;
  const Value first = isCounted ? store_.peek(memory_.cell(code.counter), flow_.path()) : nullptr;
  const Value limit = code.limit();
  Value remaining = code.remaining();
  if (!isInDataLoop_)
    recorder_.approximate(code.node, Shortcut::Skip, Bias::Wider,
                          "this loop's summary was applied; what it may write is unknown");
  const auto [sums, touchesGpuMemory] = summaries_.applyToTurns(code.node);
  // Only the step changes a counter whose address is not taken.
  if (!isCounted || code.limit() != limit || !memory_[code.counter->object].isScalarSlot)
    remaining = nullptr;

  if (summaries_.needsTurn(code.node) ||
      (touchesGpuMemory && policy_.keepsEvidence && run.turns == 0 && !budget_.isLow())) {
    if (remaining != nullptr) boundCounter(code, first, remaining);
    const llvm::SaveAndRestore nested(isInDataLoop_, isInDataLoop_ || !run.hasEvents);
    const auto turn = static_cast<TurnId>(history_.turns.size());
    AtomId firstOfTest = 0;
    const Cond goesOn = runTurn(code, run, {.summary = true, .times = remaining}, &firstOfTest);
    recorder_.endSummaryTurn(turn, remaining, true,
                             remaining != nullptr ? flow_.path() : flow_.path() & goesOn);
  }
  run.exits |= flow_.path();
  flow_.resume(run.exits & ~flow_.halted());
  if (!isData || flow_.isDead()) return;
  overData_.insert(&code.node);
  run.touchesData = true;
  // What it has added up is an input under the name that it does so.
  for (const auto& [address, node] :
       llvm::ArrayRef(sums).take_front(isInDataLoop_ ? 0 : sums.size())) {
    const ir::Node& target = program_.node(program_.children(*node)[0]);
    const Value zero = terms_.constant(0, Scalar::of(program_.type(node->type)));
    const auto scope = store_.derivingFrom(store_.derivationAt(address));
    if (address == code.counter) continue;
    const Value last = store_.peek(memory_.cell(address), flow_.path());
    const Value sum =
        finalValue(code, run, withoutThis(program_.text(target.text)).str(), nullptr, zero);
    const bool hasRange = policy_.countsTurns && !last->isMarker() && last->type == sum->type &&
                          last->type.kind != Scalar::Float;
    store_.update(address, nullptr, hasRange ? inputs_.within(sum, last->low, last->high) : sum,
                  node);
  }
}

}  // namespace vramscope
