#include "analyzer/interpreter/call_loop.h"

#include "analyzer/interpreter/recurring.h"

namespace vramscope {

CallLoop::CallLoop(State& state, EntryCaller& caller, const ir::Node& site)
    : state_(state),
      caller_(caller),
      widening_(state.run.terms, state.store, state.flow, site),
      firstStep_(state.budget.steps()),
      firstNode_(state.run.terms.logic().size()) {
  states_.emplace_back(state.run.history.calls.size(), snapshot());
}

Snapshot CallLoop::snapshot() { return widened(caller_.snapshot(widening_.intervals())); }

Snapshot CallLoop::widened(Snapshot state) {
  return widening_.apply(state) ? caller_.snapshot(widening_.intervals()) : std::move(state);
}

bool CallLoop::isCheap() const {
  // The order of several entries' calls lies in the conditions alone.
  constexpr size_t kOrderedNodes = 500'000;
  const size_t nodes =
      state_.run.history.choices.empty() ? state_.budget.limits().exactTurnNodes : kOrderedNodes;
  return states_.size() <= state_.budget.limits().exactTurns &&
         state_.budget.steps() - firstStep_ < state_.budget.limits().exactTurnSteps &&
         state_.run.terms.logic().size() - firstNode_ < nodes;
}

bool CallLoop::canGoOn() const {
  // A location is seen to change, then widened, and then a turn is run on it.
  constexpr unsigned kTurnsToWiden = 3;
  constexpr size_t kMaxComparedNodes = 4'000'000;
  return comparedNodes_ < kMaxComparedNodes &&
         widenedTurns_ <=
             (hasSurelyChanged_ ? state_.budget.limits().widenedTurns : kTurnsToWiden - 1) &&
         !caller_.isCutShort() && !state_.budget.isWidening() &&
         state_.budget.steps() - firstStep_ < state_.budget.limits().steps / 4;
}

std::optional<Fixpoint> CallLoop::endTurn() {
  Terms& terms = state_.run.terms;
  const History& history = state_.run.history;
  Fixpoint found{.after = snapshot()};
  found.lasting = found.after.held;
  found.lasting.insert_range(state_.inputs->processWide());
  llvm::DenseMap<AtomId, bool> free;
  const auto isFree = [&](AtomId atom) {
    ++comparedNodes_;
    const auto [known, isNew] = free.try_emplace(atom);
    if (isNew) known->second = found.isFree(terms, atom);
    return known->second;
  };
  // Where a turn may call nothing, each snapshot has the states of all before it.
  const size_t first = history.choices.empty() ? 0 : states_.size() - 1;
  for (const auto& [firstCall, earlier] : llvm::reverse(llvm::drop_begin(states_, first))) {
    // Calls that repeat their inputs decide nothing anew.
    if (state_.policy.repeatsInputs ? mayHaveChanged(earlier, found.after, terms)
                                    : !includes(earlier, found.after, terms, isFree))
      continue;
    found.firstCall = firstCall;
    found.before = earlier;
    return found;
  }
  // More turns would not make exact what only lost precision has changed.
  hasSurelyChanged_ =
      !state_.policy.repeatsInputs || surelyChanges(state_.run, latest(), found.after);
  const bool widensAll = widenedTurns_ > 0 || !isCheap() || !hasSurelyChanged_;
  widenedTurns_ += widensAll ? 1 : 0;
  if (!canGoOn()) return std::nullopt;
  widening_.widen(latest(), found.after, widensAll);
  states_.emplace_back(history.calls.size(), widened(std::move(found.after)));
  return std::nullopt;
}

}  // namespace vramscope
