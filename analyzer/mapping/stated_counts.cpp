#include "analyzer/mapping/stated_counts.h"

#include <llvm/ADT/StringExtras.h>

namespace vramscope {
namespace {

Input inputFor(const Event& event) {
  return {"live(" + event.variable + ")", kSize.name(), event.userLine().at};
}

}  // namespace

StatedCounts::StatedCounts(EntryRuns& runs, const Map& map) {
  Scenario& scenario = runs.workspace.scenario;
  if (!scenario.hasOwnValues()) return;
  Terms& terms = runs.count.terms;
  llvm::DenseMap<size_t, const Setting*> settings;  // By event.
  for (const Occurrence& made : runs.count.history.occurrences) {
    if (made.action != Action::Alloc || !terms.possible(made.when)) continue;
    const size_t event = runs.eventOf.lookup(&made);
    const auto [known, isNew] = settings.try_emplace(event);
    if (isNew) known->second = scenario.find({inputFor(map.events[event]).name});
    const Setting* setting = known->second;
    if (setting == nullptr) continue;

    const auto most = static_cast<uint64_t>(scenario.use(*setting, kSize, terms)->high);
    Input input = inputFor(map.events[event]);
    input.value = most;
    input.source = setting->source;
    const Card card =
        made.api->space == Space::Pinned ? nullptr : terms.resolve(made.device, made.when)->bare;
    const Holdings::Live block{
        &made, card, {0, spanOf(runs.count, made.size, made.when).high}, {0, most}, Cond::of(true)};
    Holdings::Live& largest =
        blocks_.try_emplace({input.name, card != nullptr ? card->id + 1 : 0}, block).first->second;
    if (block.size.high > largest.size.high) largest = block;
    covered_.insert(&made);
    runs.inputs.try_emplace(input.name, input);
  }
}

std::string askForCount(EntryRuns& runs, const Event& event) {
  const Input input = inputFor(event);
  return runs.inputs.try_emplace(input.name, input).first->first;
}

std::set<std::string> askForVariables(EntryRuns& runs, const Event& event) {
  llvm::SmallVector<llvm::StringRef> words;
  llvm::SplitString(event.size.expr, words, " ()");
  std::set<std::string> names;
  for (const Definition& variable : event.size.where)
    if (variable.value.empty() && llvm::is_contained(words, variable.name) &&
        !runs.workspace.scenario.find({variable.name}))
      names.insert(
          runs.inputs.try_emplace(variable.name, Input{variable.name, kLong.name(), variable.at})
              .first->first);
  return names;
}

}  // namespace vramscope
