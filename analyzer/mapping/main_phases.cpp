// Phases in a `main`: its outermost loops are its calls, unless they only build up what it keeps.

#include "analyzer/mapping/entry_runs.h"

namespace vramscope {
namespace {

/// The blocks that an occurrence may be given.
llvm::SmallVector<ObjectId> blocksOf(const Run& run, const Occurrence& one) {
  llvm::SmallVector<ObjectId> blocks;
  for (const Value pointer : llvm::concat<const Value>(one.used, llvm::ArrayRef(one.pointer)))
    if (pointer != nullptr)
      for (const Value address : run.terms.addressesIn(pointer))
        if (run.memory[address->object].storage == Storage::Block)
          blocks.push_back(address->object);
  return blocks;
}

}  // namespace

/// Every turn leaves blocks that the program keeps, and the loop does nothing but fill them: it
/// computes on no older memory, and takes no result back to the host.
bool MainPhases::onlyBuildsUp(const Run& run, PathId loop) {
  const auto [known, isNew] = buildsUp_.try_emplace({&run, loop}, false);
  if (!isNew) return known->second;
  const History& history = run.history;
  const auto isInside = [&](const Moment& moment) {
    return history.turns[history.outermostTurn(moment)].path == loop;
  };
  const auto isOwn = [&](ObjectId id) {
    return isInside(history.occurrences[history.blocks[run.memory[id].number].occurrence]);
  };
  llvm::DenseSet<ObjectId> freedLater;
  for (const Occurrence& one : history.occurrences) {
    if (one.action == Action::Free && !isInside(one)) freedLater.insert_range(blocksOf(run, one));
    if (!isInside(one) || one.when.excludes(history.mainPath)) continue;
    if (one.action == Action::Copy && one.direction == Direction::DeviceToHost) return false;
    if (one.action != Action::Launch && one.action != Action::Use) continue;
    const llvm::SmallVector<ObjectId> used = blocksOf(run, one);
    if ((used.empty() && one.action == Action::Launch) || !llvm::all_of(used, isOwn)) return false;
  }
  // One variable that each turn overwrites keeps only the last block.
  return known->second = llvm::any_of(history.blocks, [&](const Block& block) {
           const Occurrence& made = history.occurrences[block.occurrence];
           return isInside(made) && made.once == 0 && !freesInLoop(run, loop, made.path) &&
                  (freedLater.contains(block.object) || !block.keptByGlobal.isFalse() ||
                   !run.writes.escaped(block.object).isFalse()) &&
                  history.turns[history.outermostTurn(made)].index == 0;
         });
}

bool MainPhases::freesInLoop(const Run& run, PathId loop, PathId allocation) {
  const auto [known, isNew] = freed_.try_emplace({&run, loop});
  const History& history = run.history;
  if (!isNew) return known->second.contains(allocation);
  for (const Occurrence& one : history.occurrences)
    if (one.action == Action::Free && !one.when.excludes(history.mainPath) &&
        history.turns[history.outermostTurn(one)].path == loop)
      for (const ObjectId id : blocksOf(run, one))
        known->second.insert(
            history.occurrences[history.blocks[run.memory[id].number].occurrence].path);
  return known->second.contains(allocation);
}

PhaseVerdict MainPhases::of(const Group& group) {
  const Run& run = group.survey.empty() ? runs_.count : runs_.survey;
  const History& history = run.history;
  const TurnId outermost = history.outermostTurn(group.first());
  if (outermost == 0) return {Phase::Init, "main comes here outside any loop"};
  const PathId loop = history.turns[outermost].path;
  const std::string where =
      "the loop at " + runs_.site(loop).file + ":" + std::to_string(runs_.site(loop).line);

  // What a turn takes and gives back could be taken once, even at start-up.
  if (group.first().once == 0 && group.first().action != Action::Free && onlyBuildsUp(run, loop) &&
      !freesInLoop(run, loop, group.first().path))
    return {Phase::Init, where + " only builds up what the program keeps"};
  if (group.survey.empty()) return {Phase::PerCall, "turns of " + where + " come here"};
  auto inFirst = [&](const Occurrence& one) {
    return history.turns[history.outermostTurn(one)].index == 0;
  };
  // Pair by pair: the union of many turns' conditions can be huge, and the first pair mostly
  // decides.
  bool comes = false;
  const bool comesAgain = llvm::any_of(group.survey, [&](const Occurrence* one) {
    if (!inFirst(*one) || one->when.excludes(history.mainPath)) return false;
    comes = true;
    return llvm::any_of(group.survey, [&](const Occurrence* later) {
      return !inFirst(*later) && run.terms.possible(one->when & later->when & history.mainPath);
    });
  });
  const bool repeats = llvm::any_of(
      history.turns, [&](const Turn& turn) { return turn.path == loop && turn.index > 0; });
  if (repeats && comes && !comesAgain)
    return {Phase::FirstUse, "only the first turn of " + where + " comes here"};
  return {Phase::PerCall, "every turn of " + where + " comes here"};
}

}  // namespace vramscope
