// Loops are run turn by turn while that is exact and cheap. After that, one turn with unknown
// counters stands for all the rest (summaries.cpp).

#include <llvm/Support/SaveAndRestore.h>

#include "analyzer/interpreter/interpreter.h"

namespace vramscope {
namespace {

using ir::Operator;

/// The survey needs few turns of a loop with events: two show what one turn leaves to the next.
/// It finishes a short outer loop, such as one over a handful of streams.
constexpr uint32_t kSurveyTurns = 2;
constexpr Wide kShortLoop = 8;
/// The steps that a loop over data may take; its results are unknown anyway.
constexpr uint64_t kDataSteps = 1'500;
constexpr uint64_t kElementSteps = 5'000;
/// The blocks that one loop may allocate one by one.
constexpr size_t kLoopBlocks = 4'096;
constexpr size_t kLoopCells = 3 * kLoopBlocks;
constexpr size_t kLoopNodes = 50'000;
constexpr uint32_t kSettlingTurns = 300;
/// Once a run has taken this long, every loop gets the survey's share.
constexpr uint64_t kGenerousSteps = 3'000'000;

}  // namespace

void LoopEngine::evaluateLoop(const ir::Node& node) {
  if (flow_.isDead()) return;
  const std::span<const ir::NodeId> parts = program_.children(node);
  const ir::Node& holds = program_.node(parts[0]);
  // `do { ... } while (0)` wraps a macro; it is no loop.
  if (node.has(ir::kBodyFirst) && (program_.effectsOf(parts[0]) & kCuda) == 0 &&
      (holds.kind == ir::Kind::Integer
           ? holds.value == 0
           : holds.kind == ir::Kind::Convert &&
                 program_.node(program_.children(holds)[0]).kind == ir::Kind::Integer &&
                 program_.node(program_.children(holds)[0]).value == 0)) {
    stack_.top().breakables.emplace_back();
    parts_.evaluator.evaluate(parts[1]);
    const Breakable left = stack_.top().breakables.pop_back_val();
    flow_.join((left.breaks | left.continues) & ~flow_.halted());
    return;
  }
  auto test = [&] {
    const bool waits = (program_.effectsOf(program_.idOf(node)) & kWaits) != 0;
    if (waits) threads_.testReads().clear();
    const auto watch = store_.watchReads(waits ? &threads_.testReads() : nullptr);
    const Value value = parts_.evaluator.evaluate(parts[0]);
    return value->isMarker() ? Cond() : terms_.truth(value);
  };
  auto body = [&] { parts_.evaluator.evaluate(parts[1]); };
  auto step = [&] { parts_.evaluator.evaluate(parts[2]); };
  auto remaining = [&] { return remainingTurns(node); };
  LoopCode code{node, test, body, step, remaining};
  if (parts.size() > 3) {
    const ir::Node* counter = &program_.node(parts[3]);
    if (counter->kind == ir::Kind::Convert)
      counter = &program_.node(program_.children(*counter)[0]);
    if (counter->kind == ir::Kind::Load) code.counter = parts_.evaluator.evaluateChild(*counter, 0);
    // The loops that lowering adds count in a variable without a name; a range-for is the user's.
    code.written = counter->text != 0 || program_.node(parts[1]).kind == ir::Kind::Scope;
  }
  if ((program_.effectsOf(program_.idOf(node)) & (kCuda | kThreads | kIndirect)) != 0)
    return runLoop(code);
  if (!parts_.attempts.attempt(node, [&] { runLoop(code); }))
    parts_.attempts.havocAssignedLocals(node);
}

Value LoopEngine::remainingTurns(const ir::Node& node) {
  if (node.childCount <= 3 || (program_.effectsOf(program_.children(node)[4]) & kEvents) != 0)
    return nullptr;
  Value from = parts_.evaluator.evaluateChild(node, 3);
  Value to = parts_.evaluator.evaluateChild(node, 4);
  Value stride = parts_.evaluator.evaluateChild(node, 5);
  if (flow_.isDead() || from->type != to->type) return nullptr;
  const bool down = stride->high < 0;
  if (stride->isConstant() && stride->number() == 0) return nullptr;
  if (node.op != Operator::NotEqual &&
      down != (node.op == Operator::Greater || node.op == Operator::GreaterEqual))
    return nullptr;
  if (down) {
    std::swap(from, to);
    stride = terms_.subtract(terms_.constant(0, stride->type), stride);
  }
  Value span = terms_.subtract(terms_.cast(to, kSize), terms_.cast(from, kSize));
  if (node.op == Operator::LessEqual || node.op == Operator::GreaterEqual)
    span = terms_.add(span, terms_.size(1));
  stride = terms_.cast(stride, kSize);
  return terms_.binary(Operator::Divide, terms_.add(span, terms_.subtract(stride, terms_.size(1))),
                       stride, kSize);
}

void LoopEngine::repeat(const ir::Node& node, Value count, llvm::function_ref<void(Value)> body) {
  if (flow_.isDead() || (count->isConstant() && count->number() == 0)) return;
  const Value counter = store_.create({.fill = terms_.size(0)});
  auto index = [&] { return store_.loadNumber(counter, kSize, "i"); };
  auto test = [&] { return terms_.less(index(), count); };
  auto turn = [&] { body(index()); };
  auto step = [&] { store_.update(counter, index(), terms_.add(index(), terms_.size(1))); };
  auto remaining = [&] { return terms_.subtract(terms_.cast(count, kSize), index()); };
  runLoop({node, test, turn, step, remaining, counter, false});
}

void LoopEngine::runLoop(const LoopCode& code) {
  LoopRun run{.entered = flow_.path(),
              .firstStep = budget_.steps(),
              .blocksAtStart = history_.blocks.size(),
              .cellsAtStart = memory_.cellCount(),
              .nodesAtStart = terms_.logic().size(),
              .journalAtStart = store_.journalSize(),
              .stampAtStart = memory_.stamp() + 1};
  run.hasEvents = (program_.effectsOf(program_.idOf(code.node)) & (kCuda | kThreads)) != 0;
  const Cond halted = flow_.halted();
  const size_t thrown = flow_.thrown().size();
  const llvm::SaveAndRestore branch(flow_.currentBranch());
  const llvm::SaveAndRestore host(store_.loops().inHostLoop,
                                  (program_.effectsOf(program_.idOf(code.node)) & kCuda) == 0 &&
                                      (code.written || store_.loops().inHostLoop));
  ++store_.loops().depth;
  for (;; ++run.turns) {
    run.undecided = false;
    if (run.turns > 0 || !code.node.has(ir::kBodyFirst)) {
      // What the test does belongs to the turn that it opens.
      history_.turns.push_back({recorder_.scope().turn, stack_.pathTo(code.node), run.turns, false,
                                nullptr, run.trips, code.written});
      const size_t turns = history_.turns.size();
      const uint32_t clock = history_.clock;
      Cond holds;
      {
        const llvm::SaveAndRestore turn(recorder_.scope().turn, static_cast<TurnId>(turns - 1));
        holds = code.test();
      }
      if (history_.clock == clock && history_.turns.size() == turns) history_.turns.pop_back();
      const auto [inside, outside] = flow_.split(holds);
      run.exits |= outside;
      flow_.resume(inside);
      run.undecided = !inside.withoutFault().isFalse() && !outside.withoutFault().isFalse();
      if (run.turns == 0) run.firstTest = holds;
      if (run.undecided) {
        history_.branches.push_back({flow_.currentBranch(), holds.withoutFault(), true});
        flow_.currentBranch() = history_.branches.size() - 1;
      }
    }
    if (flow_.isDead()) break;
    if (run.turns == 0) run.trips = code.remaining();
    if (run.turns > 0 && mayAbridge(code, run)) {
      ledger_.abridged.push_back(stack_.pathTo(code.node));
      run.exits |= flow_.path();
      break;
    }
    if (run.turns > 0 && mustSummarize(code, run)) {
      summarize(code, run);
      break;
    }
    runTurn(code, run, {});
  }
  if (--store_.loops().depth == 0) store_.trimJournal(0);
  const bool allBack = !run.leaves && halted == flow_.halted() && thrown == flow_.thrown().size();
  flow_.resume(allBack ? run.entered : (run.exits & ~flow_.halted()).pruned());
}

/// Whether the first turn of a heavy loop will do, because its later turns have been seen before.
bool LoopEngine::mayAbridge(const LoopCode& code, const LoopRun& run) {
  if (policy_.countsTurns || run.turnSteps <= kSurvey.loopSteps) return false;
  // A later call is there to show what the first one left behind.
  if (isLater(recorder_.scope().round)) return true;
  const PathId loop = stack_.pathTo(code.node);
  return history_.inSummary({.turn = recorder_.scope().turn}) &&
         llvm::any_of(history_.turns,
                      [&](const Turn& turn) { return turn.summary && turn.path == loop; });
}

bool LoopEngine::mustSummarize(const LoopCode& code, const LoopRun& run) {
  if (run.undecided) return true;
  const Value trips = run.trips != nullptr && run.trips->isConstant() ? run.trips : nullptr;
  const bool isShort = trips != nullptr && trips->number() <= kShortLoop;
  if (run.leavesUnevenly && !isShort) return true;
  if (run.hasEvents && !policy_.countsTurns)
    return run.turns >= kSurveyTurns && !(isShort && eventLoopDepth_ < 2) &&
           !(trips != nullptr && trips->number() <= 2 * kSurveyTurns && eventLoopDepth_ < 4);
  if (trips != nullptr && trips->number() == run.turns + 1) return false;
  if ((history_.blocks.size() > run.blocksAtStart + kLoopBlocks ||
       memory_.cellCount() > run.cellsAtStart + kLoopCells) &&
      run.turns >= kSurveyTurns)
    return true;
  // Turns that branch on unknowns have no exact count to give, and each is dearer than the last.
  if (terms_.logic().size() > run.nodesAtStart + kLoopNodes && run.turns >= kSurveyTurns)
    return true;
  // A window or a batch of blocks takes some turns to fill.
  if (policy_.countsTurns && history_.blocks.size() > run.blocksAtStart &&
      run.turns < kSettlingTurns && budget_.steps() - run.firstStep < kSurvey.loopSteps &&
      budget_.steps() < kGenerousSteps)
    return false;

  uint64_t budget = budget_.steps() < kGenerousSteps ? policy_.loopSteps : kSurvey.loopSteps;
  if (!run.hasEvents && run.touchesData) budget = kDataSteps;
  if (!code.written && !run.hasEvents) budget = std::min(budget, kElementSteps);
  const Wide expected =
      trips != nullptr ? std::max<Wide>(trips->number() - run.turns, 0) * (run.turnSteps + 1) : 0;
  // A loop with events gets a second turn anyway, so that the summary is of its steady state.
  return budget_.steps() - run.firstStep + expected > budget &&
         (!run.hasEvents || run.turns >= kSurveyTurns);
}

void LoopEngine::runTurn(const LoopCode& code, LoopRun& run, Turn turn) {
  turn.parent = recorder_.scope().turn;
  turn.path = stack_.pathTo(code.node);
  turn.index = run.turns;
  turn.trips = run.trips;
  turn.written = code.written;
  turn.entered = run.entered;
  turn.tooLong = turn.summary && !run.undecided && !run.leavesUnevenly;
  history_.turns.push_back(turn);
  const auto id = static_cast<TurnId>(history_.turns.size() - 1);
  const llvm::SaveAndRestore current(recorder_.scope().turn, id);
  const llvm::SaveAndRestore depth(eventLoopDepth_, eventLoopDepth_ + (run.hasEvents ? 1 : 0));

  run.journalAtTurn = store_.journalSize();
  run.stampAtTurn = memory_.advanceStamp();
  const uint64_t steps = budget_.steps();
  budget_.spend();
  const uint64_t touches = inputs_.dataTouches();
  const uint32_t clock = history_.clock;
  const size_t occurrences = history_.occurrences.size();
  const Cond before = flow_.path();
  stack_.top().breakables.emplace_back();
  code.body();
  const Breakable left = stack_.top().breakables.pop_back_val();
  flow_.join(left.continues & ~flow_.halted());
  if (flow_.path() != before) {
    const Cond gone = before & ~flow_.path() & ~flow_.halted();
    const Cond main = ~history_.errors;
    run.leaves |= !gone.isFalse();
    run.leavesUnevenly |=
        !(gone.withoutFault() & main).isFalse() && !flow_.path().withoutFault().isFalse();
  }
  run.exits |= left.breaks;
  code.step();
  if (turn.summary && !flow_.isDead()) {
    // The test's own events happen in every turn too. If nothing can end the loop but a way out
    // of its body, the paths that are still in it take that way sooner or later.
    const Cond holds = code.test();
    const Cond leaving =
        (before & ~flow_.path() & ~flow_.halted()).withoutFault() & ~history_.errors;
    if (holds.isTrue() && turn.times == nullptr && !leaving.isFalse() &&
        recorder_.scope().thread == 0 && !store_.loops().inHostLoop)
      flow_.end(flow_.suspend());
  }
  if (run.leavesUnevenly) history_.turns[id].times = nullptr;

  run.turnSteps = budget_.steps() - steps;
  run.touchesData |= inputs_.dataTouches() != touches;
  for (size_t i = occurrences; i < history_.occurrences.size() && !run.hasEvents; ++i)
    run.hasEvents = history_.occurrences[i].isListed();
  if (history_.clock == clock && history_.turns.size() == id + 1) history_.turns.pop_back();
}

}  // namespace vramscope
