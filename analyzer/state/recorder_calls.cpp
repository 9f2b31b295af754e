// The calls of an entry, and what follows from them for the whole run.

#include "analyzer/state/recorder.h"

namespace vramscope {

void Recorder::beginCall(Round round) {
  scope_.round = round;
  beforeCall_ = {history_.errors, history_.refusals, static_cast<AtomId>(terms_.atomCount())};
  history_.calls.push_back({++history_.clock, round, static_cast<SymbolId>(terms_.symbolCount()),
                            static_cast<ObjectId>(memory_.size())});
}

void Recorder::endCall() {
  if (scope_.round == Round::First) {
    history_.halted = flow_.halted();
    return;
  }
  history_.refusals = beforeCall_.refusals;
  if (policy_.repeatsInputs) {
    history_.laterErrors |= (history_.errors | flow_.halted()).withoutFault();
    history_.errors = beforeCall_.errors;
    return;
  }
  // A later call that fails is off the main path, unless that would take an earlier call off it
  // too.
  const Cond certain = terms_.logic().forAll(history_.errors, [&](AtomId atom) {
    return atom >= beforeCall_.firstAtom || history_.choices.contains(atom);
  });
  history_.errors = beforeCall_.errors | (history_.errors & ~certain);
}

void Recorder::noteKept(const Kept& byGlobal, const Kept& byThread, const Kept& byCaller) {
  for (Block& block : llvm::concat<Block>(history_.blocks, history_.handles)) {
    const Round made = history_.occurrences[block.occurrence].round;
    block.keptLater = byGlobal.lookup(block.object) | byCaller.lookup(block.object);
    if (scope_.round == Round::Repeat) block.keptAgain = byGlobal.lookup(block.object);
    if (scope_.round == Round::Repeat && made != Round::Repeat) continue;
    block.keptByGlobal = byGlobal.lookup(block.object);
    block.keptByThread = byThread.contains(block.object);
    block.keptByCaller = byCaller.lookup(block.object);
  }
}

void Recorder::keepAsEpilogue(const Checkpoint& since, std::vector<LateCall> late) {
  for (Occurrence& one : llvm::drop_begin(history_.occurrences, since.occurrences))
    if (one.thread < since.threads && one.action != Action::Alloc && one.action != Action::Create)
      history_.epilogue.push_back(std::move(one));
  history_.lateCalls = std::move(late);
  keptTurns_ = history_.turns.size();
}

void Recorder::conclude(bool isCutShort) {
  history_.isCutShort = isCutShort;
  const bool explores = policy_.exploresFailures;
  const Cond ends = ~(explores ? history_.halted : flow_.halted()) | history_.completed;
  history_.mainPath = (explores ? terms_.logic().fault(0) : Cond::of(true)) & ~history_.errors;
  assume(history_.mainPath.excludes(ends) ? Cond::of(true) : ends);
}

void Recorder::assume(Cond assumed) {
  history_.mainPath &= assumed;
  history_.usualPath = history_.mainPath & ~history_.refusals;
  if (history_.usualPath.isFalse()) history_.usualPath = history_.mainPath;
}

void Recorder::giveUp(PathId path, std::string message) {
  history_.finished = false;
  ledger_.unread.push_back({{.path = path, .when = Cond::of(true), .time = ++history_.clock},
                            GapKind::Budget,
                            "analysis",
                            std::move(message)});
  if (!policy_.countsTurns) return;
  // Such a count has no numbers to give, and its conditions are too large to ask about.
  history_.occurrences.clear();
  history_.holds.clear();
  history_.threads.resize(1);
  ledger_.summarized.clear();
  for (Unread& one : ledger_.unread) one.thread = 0;
  for (Approximated& one : ledger_.shortcuts) one.thread = 0;
}

void Recorder::approximateRun(PathId path, Shortcut kind, Bias bias, std::string message) {
  ledger_.shortcuts.push_back(
      {{.path = path, .when = Cond::of(true)}, kind, bias, std::move(message)});
}

}  // namespace vramscope
