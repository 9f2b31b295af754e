#include "reports/audit/tally.h"

#include <tuple>

namespace vramscope::audit {

void Tally::add(const Event& event) {
  count.add(event.count);
  bytes.add(event.total);
  laterCount.add(event.steadyCount);
  laterBytes.add(event.steadyTotal);
  ++paths;
}

Tally tally(const Events& events, const std::function<bool(const Event&)>& wanted) {
  Tally total;
  for (const Event* event : events)
    if (!wanted || wanted(*event)) total.add(*event);
  return total;
}

std::vector<Scope> byScope(const MapView& view, const Events& events) {
  std::vector<Scope> scopes;
  std::map<std::tuple<std::string, std::string, std::string>, size_t> index;
  const auto file = [&](const Event* event, const std::string& lock, bool guarded) {
    const auto [slot, isNew] =
        index.try_emplace({event->entry, event->program, lock}, scopes.size());
    const Entry* entry = view.entryOf(*event);
    const bool repeats = entry != nullptr && entry->kind == EntryKind::Hot;
    if (isNew) scopes.push_back({event->entry, event->program, lock, guarded, repeats});
    Events& filed = scopes[slot->second].events;
    if (filed.empty() || filed.back() != event) filed.push_back(event);
  };
  for (const Event* event : events) {
    if (event->locks.empty()) file(event, "", false);
    for (const LockState& lock : event->locks)
      file(event, lock.name, guardedLock(view.map(), {lock}) != nullptr);
  }
  return scopes;
}

doc::Text scopeText(const Scope& scope, const Events& all) {
  const doc::Text lock = scope.lock.empty() ? doc::Text("no lock") : doc::code(scope.lock);
  return doc::join({lock, entryText(*scope.events.front(), all)}, ", in ");
}

Direction trueDirection(const Event& event) {
  return event.onCard ? Direction::DeviceToDevice : event.direction;
}

bool crossesBus(const Event& event) {
  return trueDirection(event) == Direction::HostToDevice ||
         trueDirection(event) == Direction::DeviceToHost;
}

}  // namespace vramscope::audit
