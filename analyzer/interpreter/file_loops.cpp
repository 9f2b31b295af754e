// Loops that read a known file. A summary would lose the place in the file, and with it all that
// the program reads afterwards.

#include "analyzer/interpreter/interpreter.h"

namespace vramscope {
namespace {

/// Arrays that a loop fills are looked at this often, to see whether they have become too large.
constexpr uint64_t kTurnsBetweenChecks = 64;

}  // namespace

bool LoopEngine::skim(const LoopCode& code, LoopRun& run) {
  OpenFiles& files = state_.files;
  if (run.triedSkimming || run.hasEvents || code.node.kind != ir::Kind::Loop ||
      code.counter == nullptr || code.counter->form != Form::Address ||
      !memory_[code.counter->object].isScalarSlot)
    return false;
  const Value remaining = code.remaining();
  // Within a turn that is skimmed, the data is unknown anyway.
  if (remaining == nullptr || !remaining->isConstant() ||
      remaining->number() * run.turnSteps <=
          (files.isSkimming() ? run.turnSteps : budget_.loopSteps()))
    return false;
  run.triedSkimming = true;

  Transaction attempt(state_);
  LoopRun trial = run;
  const Value first = store_.peek(memory_.cell(code.counter), flow_.path());
  const Value limit = code.limit();
  const auto forget = [&] {
    summaries_.applyToTurns(code.node);
    boundCounter(code, first, remaining);
    return code.limit() == limit;
  };
  const auto turn = [&] {
    const auto id = static_cast<TurnId>(history_.turns.size());
    AtomId firstOfTest = 0;
    runTurn(code, trial, {.summary = true, .times = remaining}, &firstOfTest);
    recorder_.endSummaryTurn(id, remaining, true, flow_.path());
    return !flow_.isDead() && !trial.leaves && !trial.leavesUnevenly && !trial.hasEvents;
  };
  if (!files.skim(files.readSince(run.fileReadsAtTurn), static_cast<uint64_t>(remaining->number()),
                  forget, turn)) {
    attempt.rollback();
    return false;
  }
  recorder_.approximate(code.node, Shortcut::Skip, Bias::Wider,
                        "this loop was skimmed; the data that it reads is unknown");
  run.exits |= flow_.path();
  return true;
}

bool LoopEngine::followsFile(const LoopRun& run) {
  const uint64_t steps = budget_.steps() - run.firstStep;
  if (state_.files.isSkimming()) return !run.undecided && steps < budget_.limits().loopSteps;
  if (run.undecided || run.leavesUnevenly || steps > budget_.limits().fileSteps ||
      budget_.isLow() || recorder_.isNearlyFull())
    return false;
  budget_.liftAllowance();
  if (run.turns % kTurnsBetweenChecks == 0)
    for (const Store::Change& change : store_.changesSince(run.journalAtTurn, run.stampAtTurn))
      store_.forgetIfData(change.address->object);
  return true;
}

}  // namespace vramscope
