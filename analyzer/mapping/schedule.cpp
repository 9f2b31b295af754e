// When each block of the card is in use, in the first call of the counting run.

#include <llvm/ADT/Sequence.h>

#include <ranges>

#include "analyzer/mapping/entry_runs.h"
#include "analyzer/mapping/kernel_traits.h"
#include "analyzer/mapping/uses.h"

namespace vramscope {
namespace {

constexpr size_t kMostBlocks = 5'000;

bool choosesCards(const Program& program) {
  using enum cuda::Operation;
  return llvm::any_of(llvm::seq<FunctionId>(program.code().functions.size()), [&](FunctionId id) {
    const cuda::Api* api = program.facts(id).api;
    return api != nullptr && program.facts(id).called &&
           llvm::is_contained({SetDevice, SetContext, PushContext, PopContext}, api->operation);
  });
}

bool isSharedWithHost(const Object& object) {
  return isWritable(object) && (object.space != Space::None || object.mapped || object.registered);
}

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
    findDoubts(runs.survey);
    findWaits(runs.survey);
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
  /// The survey has all inputs, and notes what the host and libraries touch; the count does not.
  void findDoubts(const Run& run) {
    const bool hasCards = choosesCards(runs_.program);
    for (const Block& block : run.history.blocks) {
      llvm::StringRef doubt = surveyed_.doubtAbout(block.object);
      const Occurrence& made = run.history.occurrences[block.occurrence];
      for (const auto [use, isDirect] : surveyed_.of(block.object)) {
        if (!use->isListed() && use->action != Action::Fill)
          doubt = isAccess(use->action) ? "the host uses it" : "a library uses it";
        else if (hasCards && use->device != nullptr && use->device != made.device)
          doubt = "another card may be chosen while it is used";
        else if (!(use->captured | use->capturing).isFalse())
          doubt = "it is used while a graph is captured";
        if (use->turn != 0 && !run.history.isWithin(made, use->turn))
          repeated_.insert({made.path, use->path});
      }
      if (!doubt.empty()) doubts_[made.path] = doubt;
    }
  }

  /// Finds out what the program may owe to the waits that frees and blocking copies imply, and
  /// whether one more such wait could block it for good.
  void findWaits(const Run& run) {
    isConcurrent_ = run.history.threads.size() > 1;
    bool isBusy = false;
    bool mayWait = false;
    bool mayBeAnswered = isConcurrent_;
    KernelScanner kernels(runs_.program);
    for (ObjectId id = 1; id < run.memory.size(); ++id)
      if (const Object& object = run.memory[id]; isSharedWithHost(object))
        mayBeAnswered |= object.space == Space::Managed ||
                         llvm::any_of(surveyed_.of(id), [](const Uses::Use& use) {
                           return use.by->action == Action::Launch;
                         });
    isConcurrent_ = mayBeAnswered;
    for (const Occurrence& one : run.history.occurrences) {
      if (one.action == Action::Launch) {
        const std::optional<KernelTraits> traits = kernels.traitsOf(one);
        mayWait |= !traits || traits->mayWait;
      }
      mayWait |= one.name().contains("StreamWaitValue");
      mayBeAnswered |= one.name().contains("StreamWaitValue");
      const bool isQueued = one.action == Action::Launch || one.action == Action::Copy ||
                            one.action == Action::Fill || one.action == Action::Use;
      const bool isOnStream = one.stream != nullptr && one.stream != run.terms.size(0);
      mayBeAnswered |= isQueued && isOnStream;
      isConcurrent_ |=
          isQueued && (isOnStream || one.name().contains("Async") ||
                       one.name().contains("HostFunc") || one.name().contains("Callback"));
      isConcurrent_ |= one.name().ends_with("EventQuery") || one.name().ends_with("StreamQuery");
      isBusy |= isQueued;
      if (one.action == Action::Free && isBusy) waitingFrees_.insert(one.path);
      // Only a wait on every path counts.
      if (one.api != nullptr && run.history.usualPath.implies(one.when) &&
          (one.api->operation == cuda::Operation::SyncDevice || one.name() == "cudaFree"))
        isBusy = false;
    }
    mayBlock_ = mayWait && mayBeAnswered;
  }

  /// Why a block must stay as it is; empty if it need not.
  llvm::StringRef doubtAbout(const Block& block, const Occurrence& made, const Event& event) const {
    const Occurrence* free = frees_.lookup(block.object);
    const llvm::ArrayRef<Uses::Use> uses = counted_.of(block.object);
    if (const llvm::StringRef doubt = doubts_.lookup(made.path); !doubt.empty()) return doubt;
    if (!event.usesKnown) return "it outlives the call";
    if (mayBlock_)
      return "a kernel may be waiting for the host or another stream, and a free would block both";
    if (made.stream != nullptr) return "it is stream-ordered";
    // Of the many blocks that a turn stands for, a later turn may use any.
    if (history_.inSummary(made) && (free == nullptr || free->turn != made.turn))
      return "it is one of many that a long loop allocates";
    if (llvm::any_of(uses, [&](const Uses::Use& use) {
          return use.by->thread != made.thread || use.by->call != made.call;
        }))
      return "another thread or call uses it";
    // A loop has its turns in both runs, but a jump back only where it is taken.
    if (llvm::any_of(uses, [&](const Uses::Use& use) {
          return use.by->turn == 0 && repeated_.contains({made.path, use.by->path});
        }))
      return "with other inputs its uses are repeated";
    return uses.empty() != event.firstUse.empty() ? "other inputs would use it" : "";
  }

  Stay stayOf(const Block& block, const Occurrence& made, uint64_t bytes) const {
    const Event& event = map_.events[runs_.eventOf.lookup(&made)];
    const Occurrence* free = frees_.lookup(block.object);
    Stay stay{event.id, bytes, made.time, free != nullptr ? free->time : history_.clock + 1};
    stay.firstUse = stay.begin;
    stay.lastUse = stay.end;
    stay.doubt = doubtAbout(block, made, event);
    if (!stay.doubt.empty()) return stay;
    stay.isConcurrent = isConcurrent_;
    stay.freeWaits = isConcurrent_ && free != nullptr && waitingFrees_.contains(free->path);
    for (const auto [use, isDirect] : counted_.of(block.object)) {
      const auto [begin, end] = spanAround(*use, made);
      const Location at =
          partingOf(framesOf(runs_.program, runs_.workspace.paths, use->path), event);
      // Each line of a loop is listed once, with the times of the whole loop.
      auto inLoop = std::views::reverse(stay.uses) |
                    std::views::take_while([&](const BlockUse& one) { return begin <= one.end; });
      if (std::ranges::find(inLoop, at, &BlockUse::at) == inLoop.end())
        stay.uses.push_back(
            {begin, std::min(end, stay.end), at, use->turn == made.turn && fills(*use)});
    }
    stay.isUnused = stay.uses.empty();
    if (stay.isUnused) return stay;
    stay.firstUse = stay.uses.front().begin;
    stay.lastUse = stay.uses.back().end;
    stay.isCached = free != nullptr && free->turn != 0 && !history_.isWithin(*free, made.turn) &&
                    made.turn != 0;
    return stay;
  }

  bool fills(const Occurrence& use) const {
    if (isConcurrent_) return false;
    if (use.action != Action::Copy) return use.action == Action::Fill;
    const auto copy = runs_.eventOf.find(&use);
    return copy != runs_.eventOf.end() &&
           map_.events[copy->second].direction == Direction::HostToDevice &&
           map_.events[copy->second].hostMemory == HostMemory::Pageable;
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
  llvm::DenseMap<PathId, llvm::StringRef> doubts_;  ///< By allocation.
  /// The allocations and their uses in a loop that they are outside of, with any inputs.
  llvm::DenseSet<std::pair<PathId, PathId>> repeated_;
  llvm::DenseSet<PathId> waitingFrees_;
  bool isConcurrent_ = false;
  bool mayBlock_ = false;
};

}  // namespace

std::vector<Stay> scheduleOf(const EntryRuns& runs, const Map& map) {
  const Entry& entry = map.entries.back();
  if (!entry.firstCall.device.bytes || runs.count.history.blocks.size() > kMostBlocks) return {};
  return Scheduler(runs, map).run();
}

}  // namespace vramscope
