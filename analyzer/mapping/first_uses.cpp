// What a first use is once for, and what empties it.

#include "analyzer/interpreter/recurring.h"
#include "analyzer/mapping/entry_runs.h"

namespace vramscope {
namespace {

/// Who keeps the blocks tells how many of them there can be.
std::set<OnceFor> keepersOf(const History& history, const Group& group) {
  std::set<OnceFor> units;
  for (const Occurrence* one : group.survey) {
    if (one->block == kNoBlock || one->round == Round::Other) continue;
    const Block& block = history.blocks[one->block];
    if (block.keptByThread) units.insert(OnceFor::Thread);
    if (block.keptByGlobal.isFalse() && !block.keptByCaller.isFalse())
      units.insert(OnceFor::Object);
  }
  return units;
}

void addEmptiers(const EntryRuns& runs, const Recurring& recurring, Event& event) {
  if (recurring.eviction != 0) event.emptiedBy.push_back({"", runs.site(recurring.eviction)});
  for (const FunctionId id : recurring.emptiers) {
    const ir::Function& function = runs.program.function(id);
    event.emptiedBy.push_back(
        {runs.program.text(function.name), runs.program.location(function.at)});
  }
}

}  // namespace

void describeFirstUse(const EntryRuns& runs, const Group& group, const Recurring* recurring,
                      Event& event, Formulas& formulas) {
  std::set<OnceFor> units = keepersOf(runs.survey.history, group);
  // The initialiser of a static runs once, whatever it loops over.
  if (group.first().once == 0) {
    if (recurring != nullptr ? recurring->forEachCard
                             : areOnSeveralCards(runs.survey, group.survey))
      units.insert(OnceFor::Card);
    if (recurring != nullptr && recurring->forEachThread) units.insert(OnceFor::Thread);
    if (recurring != nullptr && recurring->forEachKey) units.insert(OnceFor::Key);
  }
  if (units.empty()) units.insert(OnceFor::Process);
  event.onceFor.assign(units.begin(), units.end());
  if (recurring != nullptr) addEmptiers(runs, *recurring, event);
  if (!event.emptiedBy.empty() || event.onceFor != std::vector{OnceFor::Process}) return;
  // No state is left to be guessed at: the calls that come there after the first are counted.
  const unsigned later = recurring != nullptr ? recurring->laterCalls : 0;
  const auto settle = [&](Times& times) {
    if (!times.empty() && times.front() != 0)
      times = {times.front(), later > 0 ? times.front() : 0,
               formulas.times(times.front(), formulas.number(std::max(later, 1U) - 1))};
  };
  settle(event.times);
  for (LockState& lock : event.locks) settle(lock.times);
}

}  // namespace vramscope
