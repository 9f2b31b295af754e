// When each block of the card is in use, in the first call of the counting run.

#include "analyzer/mapping/entry_runs.h"
#include "analyzer/mapping/uses.h"

namespace vramscope {
namespace {

constexpr size_t kMostBlocks = 5'000;

class Scheduler {
 public:
  Scheduler(const EntryRuns& runs, const Map& map)
      : runs_(runs),
        map_(map),
        history_(runs.count.history),
        counted_(runs.program, runs.workspace.paths, runs.count),
        surveyed_(runs.program, runs.workspace.paths, runs.survey) {
    for (const Occurrence& one : history_.occurrences) {
      for (TurnId id = one.turn; id != 0; id = history_.turns[id].parent) {
        const Turn& turn = history_.turns[id];
        loops_.try_emplace({turn.parent, turn.path}, one.time, one.time).first->second.second =
            one.time;
      }
      if (one.action == Action::Free && one.pointer != nullptr &&
          chanceOf(runs.count, one) == Chance::Always)
        if (const auto targets = targetsOf(runs.count, one.pointer, one.when); targets.size() == 1)
          frees_.try_emplace(targets.front().value->object, &one);
    }
    // The count does not note what the host and libraries touch.
    for (const Block& block : runs.survey.history.blocks)
      if (llvm::any_of(surveyed_.of(block.object), [](const Uses::Use& use) {
            return !use.by->isListed() && use.by->action != Action::Fill;
          }))
        partlySeen_.insert(runs.survey.history.occurrences[block.occurrence].path);
  }

  std::vector<Stay> run() {
    std::vector<Stay> stays;
    for (const Block& block : history_.blocks) {
      const Occurrence& made = history_.occurrences[block.occurrence];
      const Chance chance = chanceOf(runs_.count, made);
      if (isLater(made.round) || made.api->space == Space::Pinned || chance == Chance::Never)
        continue;
      const Amount bytes = spanOf(runs_.count, made.size, made.when).exact();
      if (!bytes || chance != Chance::Always || !runs_.eventOf.contains(&made)) return {};
      stays.push_back(stayOf(block, made, *bytes));
    }
    return stays;
  }

 private:
  Stay stayOf(const Block& block, const Occurrence& made, uint64_t bytes) const {
    const Event& event = map_.events[runs_.eventOf.lookup(&made)];
    const Occurrence* free = frees_.lookup(block.object);
    Stay stay{event.id, bytes, made.time, free != nullptr ? free->time : history_.clock + 1};
    stay.firstUse = stay.begin;
    stay.lastUse = stay.end;
    const llvm::ArrayRef<Uses::Use> uses = counted_.of(block.object);
    const auto isElsewhere = [&](const Uses::Use& use) {
      return use.by->thread != made.thread || use.by->call != made.call;
    };
    // Of the many blocks that a turn stands for, a later turn may use any.
    const bool outlivesTurn =
        history_.inSummary(made) && (free == nullptr || free->turn != made.turn);
    if (!event.usesKnown || partlySeen_.contains(made.path) || outlivesTurn ||
        made.stream != nullptr || llvm::any_of(uses, isElsewhere) ||
        uses.empty() != event.firstUse.empty())
      return stay;
    stay.isUnused = uses.empty();
    if (uses.empty()) return stay;
    stay.firstUse = spanAround(*uses.front().by, made).first;
    stay.lastUse = std::min(spanAround(*uses.back().by, made).second, stay.end);
    stay.isCached = free != nullptr && free->turn != 0 && !history_.isWithin(*free, made.turn) &&
                    made.turn != 0;
    return stay;
  }

  /// A use in a loop that the allocation is not in keeps the block for the whole loop.
  std::pair<uint32_t, uint32_t> spanAround(const Occurrence& use, const Occurrence& made) const {
    std::pair span{use.time, use.time};
    for (TurnId id = use.turn; id != 0 && !history_.isWithin(made, id);
         id = history_.turns[id].parent)
      span = loops_.at({history_.turns[id].parent, history_.turns[id].path});
    return {std::max(span.first, made.time), span.second};
  }

  const EntryRuns& runs_;
  const Map& map_;
  const History& history_;
  Uses counted_;
  Uses surveyed_;
  std::map<std::pair<TurnId, PathId>, std::pair<uint32_t, uint32_t>>
      loops_;  ///< The times of each.
  llvm::DenseMap<ObjectId, const Occurrence*> frees_;
  llvm::DenseSet<PathId> partlySeen_;
};

}  // namespace

std::vector<Stay> scheduleOf(const EntryRuns& runs, const Map& map) {
  const Entry& entry = map.entries.back();
  if (!entry.firstCall.device.bytes || runs.count.history.blocks.size() > kMostBlocks) return {};
  return Scheduler(runs, map).run();
}

}  // namespace vramscope
