// Syncs that have nothing to wait for.

#include "analyzer/mapping/entry_runs.h"

namespace vramscope {
namespace {

/// Whether a wait for `earlier` leaves nothing of what `sync` waits for.
bool covers(const Occurrence& earlier, const Occurrence& sync) {
  if (earlier.api->operation == cuda::Operation::SyncDevice)
    return earlier.device == sync.device && sync.event == nullptr;
  auto same = [](Value a, Value b) { return a != nullptr && b != nullptr && a->bare == b->bare; };
  return same(earlier.event, sync.event) ||
         (same(earlier.stream, sync.stream) && earlier.device == sync.device);
}

}  // namespace

void findNeedlessSyncs(const EntryRuns& runs, Map& map) {
  const History& history = runs.survey.history;
  if (!history.finished) return;
  std::vector<uint32_t> gaps;
  for (const Unread& gap : runs.survey.ledger.unread) gaps.push_back(gap.time);
  llvm::sort(gaps);

  std::vector<const Occurrence*> quiet;  // The syncs since anything else happened.
  llvm::DenseMap<size_t, bool> needless;
  for (const Occurrence& one : history.occurrences) {
    if (one.action == Action::Leave || one.when.excludes(history.mainPath)) continue;
    if (one.action != Action::Sync) {
      quiet.clear();
      continue;
    }
    const bool repeats = llvm::any_of(quiet, [&](const Occurrence* earlier) {
      const auto gap = llvm::lower_bound(gaps, earlier->time);
      // The turns that a summary stands for follow each other, not what came before the first.
      return earlier->thread == one.thread && earlier->round == one.round &&
             (earlier->turn == one.turn || !history.inSummary(one)) &&
             (gap == gaps.end() || *gap > one.time) && covers(*earlier, one) &&
             (one.when & history.mainPath).implies(earlier->when);
    });
    if (const auto event = runs.eventOf.find(&one); event != runs.eventOf.end())
      needless.try_emplace(event->second, true).first->second &= repeats;
    if (!repeats) quiet.push_back(&one);
  }
  for (const auto& [event, always] : needless) map.events[event].needless = always;
}

}  // namespace vramscope
