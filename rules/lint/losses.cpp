#include "rules/lint/losses.h"

namespace vramscope::lint {
namespace {

/// The blocks that one call path makes.
struct Series {
  /// The frees within loops, each once, and the blocks that only a failure leads to.
  llvm::SmallMapVector<const Occurrence*, llvm::SmallVector<Touch, 1>, 1> inLoops;
  std::vector<ObjectId> retries;
};

bool isFree(const Touch& touch) {
  return touch.by->action != Action::Pin && touch.by->action != Action::Unpin;
}

/// The frees of a block. One loop that fills an array and another that empties it need not meet at
/// the same element in the turns that were run, so there a free of any element counts for all.
std::vector<Touch> freesOf(const Inquiry& inquiry, const Block& block, const Series& series) {
  const History& history = inquiry.history();
  const Occurrence& made = history.occurrences[block.occurrence];
  const auto sweeps = [&](const Occurrence& free) {
    return made.turn != 0 && inquiry.sweeps(free, made);
  };
  std::vector<Touch> frees;
  for (const Touch& touch : inquiry.changesOf(block.object))
    if (isFree(touch) && !sweeps(*touch.by)) frees.push_back(touch);
  if (made.turn != 0)
    for (const auto& [free, touches] : series.inLoops)
      if (sweeps(*free))
        for (const Touch& touch : touches)
          frees.push_back({free, history.turns[free->turn].entered, touch.address});
  // After a failure, the sweep may be over what a second attempt has made.
  if (made.when.withoutFault().isFalse()) return frees;
  for (const ObjectId id : series.retries)
    for (const Touch& retry : inquiry.changesOf(id))
      for (Touch& free : frees)
        if (free.by == retry.by) free.when &= ~inquiry.makerOf(id)->when;
  return frees;
}

}  // namespace

std::vector<Loss> findLosses(const Inquiry& inquiry, llvm::ArrayRef<Block> blocks) {
  const History& history = inquiry.history();
  llvm::DenseMap<PathId, Series> series;
  // What holds for a summarised turn's block holds for its elders.
  llvm::DenseSet<PathId> lostSeries;
  for (const Block& block : blocks) {
    const Occurrence& made = history.occurrences[block.occurrence];
    Series& own = series[made.path];
    if (made.when.withoutFault().isFalse()) own.retries.push_back(block.object);
    for (const Touch& touch : inquiry.changesOf(block.object))
      if (isFree(touch) && touch.by->turn != 0) own.inLoops[touch.by].push_back(touch);
    if (!inquiry.escaped(block).isFalse() && history.inSummary(made)) lostSeries.insert(made.path);
  }
  std::vector<const Occurrence*> resets;
  for (const Occurrence& one : history.occurrences)
    if (one.action == Action::Reset) resets.push_back(&one);

  std::vector<Loss> losses;
  for (const Block& block : blocks) {
    const Occurrence& made = history.occurrences[block.occurrence];
    // What a summarised turn allocates, turns that were not run may free.
    if (made.round != Round::First || history.inSummary(made) || lostSeries.contains(made.path))
      continue;
    Loss loss{&block, &made,
              made.succeeded & ~inquiry.crashes() & ~inquiry.escaped(block) & ~block.keptByCaller &
                  ~block.keptByGlobal,
              freesOf(inquiry, block, series[made.path]), inquiry.escaped(block)};
    // The end of the process frees everything, but is no excuse for losing memory turn after turn.
    const bool repeats = loss.frees.empty() && history.outermostTurn(made) != 0 &&
                         llvm::any_of(blocks, [&](const Block& other) {
                           const Occurrence& again = history.occurrences[other.occurrence];
                           return again.path == made.path && again.call == made.call &&
                                  again.time > made.time &&
                                  inquiry.terms().possible(again.when & made.succeeded);
                         });
    loss.lost &= ~history.halted | (repeats ? history.completed : Cond());
    for (const Touch& free : loss.frees) loss.lost &= ~free.when;
    for (const Occurrence* reset : resets)
      if (reset->time > made.time && made.stream == nullptr &&
          history.outermostTurn(made) == history.outermostTurn(*reset))
        loss.lost &= ~reset->when;
    if (!inquiry.terms().possible(loss.lost)) continue;

    const bool usuallyFreed = llvm::any_of(
        loss.frees, [&](const Touch& free) { return !free.when.excludes(history.usualPath); });
    if (usuallyFreed) {
      loss.wayOut = inquiry.wayOut(made, loss.lost, loss.frees);
    } else if (loss.lost.excludes(history.usualPath)) {
      // The main path hands the block on, and a way out comes before that.
      const Occurrence& end = history.occurrences.back();
      loss.wayOut =
          inquiry.wayOut(made, loss.lost, {{&end, made.succeeded & ~loss.lost & ~history.halted}});
    }
    losses.push_back(std::move(loss));
  }
  return losses;
}

bool isOverwritten(const Inquiry& inquiry, const Block& block) {
  const History& history = inquiry.history();
  const Occurrence& made = history.occurrences[block.occurrence];
  const Cond kept = made.succeeded & history.usualPath & block.keptByGlobal;
  return inquiry.evidence().kind == EntryKind::Hot && made.round == Round::First &&
         made.turn == 0 && !kept.isFalse() && inquiry.changesOf(block.object).empty() &&
         kept.excludes(block.keptLater | inquiry.escaped(block));
}

}  // namespace vramscope::lint
