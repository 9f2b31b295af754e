// The last resort of a run that has spent most of its budget. A loop gets one turn, on numbers that
// are all unknown. Pointers in memory are not brought to a fixpoint, so later turns may do what
// this one does not: the run keeps no upper bound, and the gate reads its locked code as cut off.

#include "analyzer/interpreter/interpreter.h"

namespace vramscope {

void LoopEngine::runHastily(const LoopCode& code, LoopRun& run) {
  parts_.calls.havocWritesOf(code.node);
  const auto turn = static_cast<TurnId>(history_.turns.size());
  AtomId firstOfTest = 0;
  runTurn(code, run, {.summary = true}, &firstOfTest);
  leaveHastily(code, run, turn);
}

void LoopEngine::leaveHastily(const LoopCode& code, LoopRun& run, TurnId turn) {
  history_.turns[turn].times = nullptr;
  history_.turns[turn].mayStopEarly = true;
  run.exits |= flow_.path();
  flow_.resume(history_.turns[turn].when);
  recorder_.approximate(code.node, Shortcut::Haste, Bias::Under,
                        "the entry takes too long, so one turn stands for all of this loop");
  for (Block& block : history_.blocks) block.escaped = Cond::of(true);
  flow_.resume(run.exits & ~flow_.halted());
  if (!flow_.isDead()) parts_.calls.havocWritesOf(code.node);
}

}  // namespace vramscope
