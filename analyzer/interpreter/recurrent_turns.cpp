// One turn that stands for many turns of a loop.
//
// It begins with each carried cell as a symbol (recurrences.h). Sizes and branches see that symbol,
// so they hold for any turn. Where counters decide the branches, the count passes each segment of
// turns that go the same way with one summary, and runs the turns between the segments.

#include <llvm/Support/xxhash.h>

#include "analyzer/interpreter/interpreter.h"

namespace vramscope {
namespace {

constexpr unsigned kMaxSegments = 24;
/// For a loop that has no summary to fall back on: one of a model, or one of `goto`s.
constexpr unsigned kMaxAttempts = 128;
/// Summaries that are nested more deeply than this are not worth further attempts.
constexpr unsigned kMaxPreciseDepth = 2;
/// Where sizes vary, the last turns are run: they have the extremes of most recurrences.
constexpr Wide kLastTurns = 3;

}  // namespace

bool LoopEngine::summarize(const LoopCode& code, LoopRun& run) {
  Store::Loops& loops = store_.loops();
  const bool seeksEnd = run.trips == nullptr && !run.undecided && !run.leavesUnevenly;
  const bool delaysWidening = policy_.countsTurns && loops.summaries < kMaxPreciseDepth &&
                              (run.hasEvents || !run.touchesData || seeksEnd);
  // The paths that went on from such a loop say that its unknowns were those of its last turn.
  const auto draw = inputs_.drawAnew(!policy_.exploresFailures && endless_.contains(&code.node));
  Recurrences recurrences(state_, code.node, delaysWidening);
  const Hypotheses guess = firstGuess(code, run, recurrences, delaysWidening);
  const llvm::SaveAndRestore active(loops.turnSymbols);
  const llvm::SaveAndRestore depth(loops.summaries, loops.summaries + 1);
  if (loops.summaries == 1) {
    loops.accesses.clear();
    outermostStamp_ = memory_.stamp();
    for (auto& [node, learnt] : learnt_) learnt.others.clear();
  }

  Value remaining = code.remaining();
  bool seeksChange =
      delaysWidening && !run.undecided && !run.leavesUnevenly && run.segments < kMaxSegments;
  Summary summary;
  for (;;) {
    Transaction whole(state_);
    const LoopRun before = run;
    summary = reachFixpoint(code, run, recurrences, remaining, seeksChange);
    if (summary.isGivenUp) {
      whole.rollback();
      run = before;
      runFromSummary(code, run);
      return false;
    }
    if (seeksChange && !summary.change && summary.sizesVary && remaining != nullptr &&
        remaining->isConstant())
      summary.change = std::max<Wide>(remaining->number() - kLastTurns, 0);
    if (!summary.change && (remaining == nullptr || summary.keepsLimit)) break;
    whole.rollback();
    run = before;
    if (summary.change && passSegment(code, run, recurrences, guess, *summary.change)) return true;
    if (!summary.change) remaining = nullptr;
    seeksChange = false;
    recurrences.hypotheses() = guess;
  }
  if (!delaysWidening) learn(code, recurrences.hypotheses());
  leaveSummary(code, run, recurrences, summary, remaining);
  return false;
}

Hypotheses LoopEngine::firstGuess(const LoopCode& code, const LoopRun& run,
                                  Recurrences& recurrences, bool delaysWidening) {
  Hypotheses& guess = recurrences.hypotheses();
  if (run.turns > 0)
    for (const Store::Change& change : store_.changesSince(run.journalAtTurn, run.stampAtTurn))
      recurrences.guess(change, run.turns > 1 || !run.hasEvents);
  if (code.counter != nullptr && code.counter->form == Form::Address && code.stride->isConstant() &&
      !guess.cells.contains(code.counter))
    if (const Value now = store_.peek(memory_.cell(code.counter), flow_.path()); !now->isMarker()) {
      const ir::Node* step = code.node.kind == ir::Kind::Loop
                                 ? &program_.node(program_.children(code.node)[2])
                                 : nullptr;
      guess.cells[code.counter] = {
          Recurrence::Kind::Gain,
          step != nullptr && step->kind == ir::Kind::Update ? step : nullptr, now->type,
          code.stride->number(), code.stride->number()};
    }
  const bool isHeavy = !policy_.countsTurns && heavy_.contains(&code.node);
  // Wrappers choose their card again and again; which one it is matters to the count alone.
  if (isHeavy) guess.cells[recorder_.scope().device] = {.type = kInt};
  const auto known = learnt_.find(&code.node);
  if (delaysWidening || known == learnt_.end()) return guess;
  for (const auto& [place, cell] : known->second.slots)
    if (const Value variable = stack_.top().slots[place.first];
        variable != nullptr && variable != code.counter)
      guess.cells[terms_.advance(variable, place.second)] = cell;
  // Another attempt at a heavy loop costs more than a global that is given up without need.
  if (isHeavy && run.turns == 0)
    for (const auto& [address, cell] : known->second.globals) guess.cells.insert({address, cell});
  for (const auto& [address, cell] : known->second.others)
    if (store_.loops().summaries > 0 && memory_[address->object].born <= outermostStamp_)
      guess.cells[address] = cell;
  return guess;
}

void LoopEngine::learn(const LoopCode& code, const Hypotheses& found) {
  // A model's loop stands at a call, and works on other objects each time.
  if (code.node.kind != ir::Kind::Loop) return;
  Learnt& learnt = learnt_[&code.node] = {};
  for (const auto& [address, cell] : found.cells) {
    if (cell.kind == Recurrence::Kind::Targets || cell.kind == Recurrence::Kind::Havoc) continue;
    const auto* slot = llvm::find(stack_.top().slots, terms_.address(address->object));
    if (slot != stack_.top().slots.end() && address->a == nullptr)
      learnt.slots[{slot - stack_.top().slots.begin(), address->value}] = cell;
    else if (store_.loops().summaries > 1)
      learnt.others[address] = cell;
    else if (memory_[address->object].storage == Storage::Global &&
             cell.kind != Recurrence::Kind::Stride)
      learnt.globals[address] = {.node = cell.node, .type = cell.type};
  }
}

LoopEngine::Summary LoopEngine::reachFixpoint(const LoopCode& code, LoopRun& run,
                                              Recurrences& recurrences, Value turns,
                                              bool seeksChange) {
  const LoopRun before = run;
  for (unsigned attempts = 0; attempts < kMaxAttempts; ++attempts) {
    if (code.node.kind == ir::Kind::Loop && (attempts >= budget_.limits().loopAttempts ||
                                             (budget_.isLow() && !budget_.isOnAllowance())))
      return {.isGivenUp = true};
    run = before;
    Transaction attempt(state_);
    const size_t firstAccess = store_.loops().accesses.size();
    const size_t firstBlock = history_.blocks.size();
    const auto firstAtom = static_cast<AtomId>(terms_.atomCount());
    const Value limit = code.limit();
    recurrences.assume(turns);
    Summary summary{.turn = static_cast<TurnId>(history_.turns.size())};
    AtomId firstOfTest = 0;
    summary.goesOn = runTurn(code, run, {.summary = true, .times = turns}, &firstOfTest);
    // The test of a counted loop changes in its last turn, which is no other way to go.
    const bool counted = turns != nullptr && turns->isConstant();
    if (seeksChange)
      summary.change =
          recurrences.firstChange(firstAtom, counted ? firstOfTest : terms_.atomCount());
    if (counted && summary.change >= turns->number()) summary.change.reset();
    if (summary.change || !recurrences.widen(attempt, firstAccess, run.leavesUnevenly)) {
      recurrences.derive(firstAccess, turns != nullptr ? turns : terms_.boolean(summary.goesOn));
      const auto* counter = recurrences.hypotheses().cells.find(code.counter);
      summary.keepsLimit =
          flow_.isDead() ||
          (code.limit() == limit &&
           (counter == recurrences.hypotheses().cells.end() || !code.stride->isConstant() ||
            (counter->second.isSteady() && counter->second.low == code.stride->number())));
      summary.sizesVary =
          llvm::any_of(llvm::drop_begin(history_.blocks, firstBlock),
                       [&](const Block& block) { return memory_[block.object].size->varies; });
      return summary;
    }
    attempt.rollback();
    store_.loops().accesses.resize(firstAccess);
  }
  if (budget_.isOnAllowance()) throw AllowanceExceeded();
  throw BudgetExceeded("a loop reaches no fixpoint");
}

bool LoopEngine::passSegment(const LoopCode& code, LoopRun& run, Recurrences& recurrences,
                             const Hypotheses& guess, Wide turns) {
  ++run.segments;
  while (turns > kLastTurns) {
    Transaction whole(state_);
    const LoopRun before = run;
    recurrences.hypotheses() = guess;
    const Summary summary = reachFixpoint(code, run, recurrences, terms_.size(turns), true);
    if (!summary.change && !summary.isGivenUp && !flow_.isDead() && !run.leavesUnevenly &&
        flow_.path().implies(summary.goesOn)) {
      for (const auto& [address, cell] : recurrences.hypotheses().cells)
        if (const Value last = recurrences.after(cell, turns)) store_.store(address, last);
      recorder_.approximate(code.node, Shortcut::Summary, Bias::Wider,
                            "one turn stands for many of this loop");
      run.turns += static_cast<uint64_t>(turns);
      run.runUntil = run.turns + kLastTurns;
      return true;
    }
    whole.rollback();
    run = before;
    if (!summary.change || *summary.change >= turns) return false;
    turns = *summary.change;
  }
  run.runUntil = run.turns + static_cast<uint64_t>(turns) + 1;
  return true;
}

void LoopEngine::leaveSummary(const LoopCode& code, LoopRun& run, Recurrences& recurrences,
                              const Summary& summary, Value remaining) {
  const Turn& turn = history_.turns[summary.turn];
  const Cond entered = turn.when;
  recorder_.endSummaryTurn(
      summary.turn, flow_.path().withoutFault().isFalse() ? terms_.size(1) : turn.times,
      run.leavesUnevenly, turn.times != nullptr ? flow_.path() : flow_.path() & summary.goesOn,
      recurrences.counters());
  const Cond going = flow_.path();
  // If nothing can end the loop but a way out of its body, the paths that are still in it take
  // that way sooner or later.
  if (summary.goesOn.isTrue() && remaining == nullptr && !threads_.onSpawnedThread() &&
      !store_.loops().inHostLoop &&
      !(entered & ~going & ~flow_.halted() & ~history_.errors).withoutFault().isFalse()) {
    flow_.end(flow_.suspend());
    endless_.insert(&code.node);
  }
  run.exits |= flow_.path();
  flow_.resume(run.exits & ~flow_.halted());
  if (run.hasEvents || !run.touchesData)
    recorder_.approximate(code.node, Shortcut::Summary, Bias::Wider,
                          "one turn stands for many of this loop");
  if (flow_.isDead()) return;

  const bool counted = remaining != nullptr && remaining->isConstant() && !run.leavesUnevenly &&
                       !going.withoutFault().isFalse();
  for (const auto& [address, cell] : recurrences.hypotheses().cells) {
    if (cell.later == nullptr || cell.kind == Recurrence::Kind::Targets) continue;
    // A pointer to elements that this turn wrote stays with them.
    if (cell.kind == Recurrence::Kind::Stride && run.hasEvents) continue;
    if (const Value last = counted ? recurrences.after(cell, remaining->number()) : nullptr) {
      flow_.when(going, [&] { store_.store(address, last); });
    } else if (!run.hasEvents && cell.node != nullptr && cell.kind != Recurrence::Kind::Stride &&
               (cell.node->kind == ir::Kind::Update || cell.node->has(ir::kAccumulates))) {
      const Value last = store_.peek(memory_.cell(address), flow_.path());
      const auto scope = store_.derivingFrom(store_.derivationAt(address));
      if (!last->isMarker() && !last->points)
        store_.update(address, cell.first,
                      finalValue(code, run, recurrences.nameOf(cell), cell.first, last), cell.node);
    }
  }
}

/// What a variable holds after the loop: an input under its own name if the loop reads data, else
/// a value derived from what the loop's test depends on.
Value LoopEngine::finalValue(const LoopCode& code, const LoopRun& run, const std::string& name,
                             Value first, Value last) {
  Symbol symbol{.name = name,
                .source = run.touchesData ? Source::Unseen : Source::Derived,
                .origin = mix(stack_.keyOf(code.node), llvm::xxh3_64bits(name) + 1),
                .at = code.node.at};
  if (!run.touchesData) symbol.from = {terms_.boolean(run.firstTest), first};
  const uint64_t touches = inputs_.dataTouches();
  const Value value = inputs_.mint(std::move(symbol), {.type = last->type, .within = last}, {}, {});
  if (!run.touchesData) inputs_.dataTouches() = touches;
  return value;
}

}  // namespace vramscope
