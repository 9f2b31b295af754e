// What is allocated, by phase and lock, and which of it could be allocated once.

#include <algorithm>

#include "analyzer/json/names.h"
#include "reports/audit/alike.h"
#include "reports/audit/sections.h"
#include "reports/audit/tally.h"
#include "reports/ranking.h"
#include "reports/size_names.h"
#include "rules/budget.h"
#include "rules/first_uses.h"
#include "support/text.h"

namespace vramscope::audit {
namespace {

using namespace doc;

Text variableText(const Event& event) {
  const bool onDevice = event.space == Space::Device || event.space == Space::None;
  return join({code(event.variable), onDevice ? "" : "(" + std::string(nameOf(event.space)) + ")"},
              " ");
}

/// The names that variables of several functions have.
std::set<std::string> sharedNames(const Events& events) {
  std::map<std::string_view, std::string_view> functions;
  std::set<std::string> shared;
  for (const Event* event : events) {
    const std::string& function = event->userLine().function;
    if (functions.try_emplace(event->variable, function).first->second != function)
      shared.insert(event->variable);
  }
  return shared;
}

/// Branches that exclude each other would otherwise read as if all of them ran.
Text conditionText(const Event& event) {
  return event.count || event.phase != Phase::PerCall ? Text() : code(event.condition);
}

/// The size, or failing that what is known of it.
Text sizeOrCases(const Event& event) {
  if (event.size.bytes || event.size.maxBytes) return sizeText(event);
  return event.size.cases.empty() ? Text() : prose(withSourceNames(event.size).cases);
}

/// A card's properties are no input of the source's, and do not change between calls.
Text dependenceText(const MapView& view, const Event& event) {
  std::vector<Text> inputs;
  bool onCard = false;
  for (const std::string& name : event.size.inputs) {
    if (view.isOfCard(name))
      onCard = true;
    else
      inputs.push_back(code(name));
  }
  if (onCard) inputs.emplace_back("the card");
  return inputs.empty() ? Text("nothing: it is a constant") : series(inputs);
}

/// The formula, and the inputs behind its intermediates. One that is only a number says nothing
/// that the size does not.
Text formulaText(const MapView& view, const Event& event) {
  constexpr size_t kLongest = 120;
  const Size size = withSourceNames(event.size);
  if (size.bytes && size.expr == std::to_string(*size.bytes)) return {};
  const bool fits = size.expr.size() <= kLongest;
  if (fits && (size.where.empty() || size.inputs.empty())) return code(size.expr);
  return (fits ? code(size.expr) : Text("under Formulas")) + ", from " +
         dependenceText(view, event);
}

/// Locks that the table's heading does not already name.
Text furtherLocks(const Map& map, const Event& event) {
  const bool plain = event.locks.size() == 1 && event.locks.front().held == Held::Always &&
                     map.guardedLocks.size() == 1;
  return plain ? Text() : locksText(event.locks);
}

Text phaseText(const MapView& view, const Event& event) {
  const Text phase = view.phaseName(event.phase);
  return event.onceFor.empty() ? phase : phase + ": " + prose(describeFirstUse(event));
}

enum class Group : uint8_t { PerCallInside, PerCallOutside, Once };

Table allocationTable(const MapView& view, const Events& events, Group group) {
  // The formula of a size that is known can wait for the section on formulas.
  const bool allSized =
      std::ranges::all_of(events, [](const Event* event) { return event->size.bytes.has_value(); });
  Table table{{{"Variable"},
               {"Size", true},
               {"Count", true},
               {"Only if"},
               {"Where"},
               {"Call"},
               {"Phase"},
               {"Lock"},
               {"Freed"},
               {.title = "Formula", .dispensable = allSized},
               {"Entry"}}};
  const bool allOnce =
      std::ranges::all_of(events, [](const Event* event) { return event->count == 1; });
  const std::set<std::string> ambiguous = sharedNames(events);
  const bool hasLock = hasGuardedRegion(view.map());
  const auto rowOf = [&](const Event* event) -> Row {
    Text locks =
        group == Group::PerCallInside ? furtherLocks(view.map(), *event) : locksText(event->locks);
    if (group == Group::Once && locks.empty() && hasLock) locks = "outside";
    const Text function =
        ambiguous.contains(event->variable) ? " in " + code(event->userLine().function) : Text();
    return {{variableText(*event) + function, sizeOrCases(*event),
             allOnce ? Text() : countText(*event), conditionText(*event), view.shortPath(*event),
             callText(*event), group == Group::Once ? phaseText(view, *event) : "", locks,
             view.releaseText(*event), formulaText(view, *event), entryText(*event, events)},
            event->id};
  };
  for (const Events& alike : groupAlike(view.map(), events)) {
    if (alike.size() == 1) {
      table.rows.push_back(rowOf(alike.front()));
      continue;
    }
    std::vector<Row> parts;
    Sum bytes;
    for (const Event* event : alike) {
      parts.push_back(rowOf(event));
      bytes.add(event->size.bytes);
    }
    Row& row = table.rows.emplace_back(groupRow(alike, std::move(parts)));
    row.cells[1] = bytesText(bytes) + " in all";
    row.cells[4] = code(view.place({alike.front()->userLine().at.file}));
  }
  return table;
}

void addRuledOut(Document& out, const MapView& view) {
  Table table{{{"Variable"}, {"Where"}, {"Call"}, {"Lock"}, {"Happens only"}}};
  for (const Event& event : view.map().events) {
    if (!takesMemory(event) || happens(event)) continue;
    const Text when = event.errorPath           ? Text("after a failure")
                      : event.condition.empty() ? Text("with other inputs")
                                                : "if " + code(event.condition);
    table.rows.push_back({{variableText(event), view.shortPath(event), callText(event),
                           locksText(event.locks), when},
                          event.id});
  }
  out.emplace_back(Folded{
      counted(table.rows.size(), "allocation") + " off the main path or ruled out by the inputs",
      {table},
      InMarkdown::IfRoom});
}

Amount largestSize(const Event& event) {
  return event.size.bytes ? event.size.bytes : event.size.maxBytes;
}

Text hoistingSummary(const MapView& view, const Events& events) {
  Sum device;
  for (const Event* event : events)
    if (event->space != Space::Pinned) device.add(largestSize(*event));
  if (!device.complete || device.known == 0) return {};
  Text text = "Keeping them all resident adds " + bytesText(device) + " of device memory between " +
              view.map().unit + "s.";
  const Demand demand = deviceDemand(view.map(), 1);
  if (demand.atMost && demand.perCall > 0 && demand.perCall < device.known)
    text += " They are never all live at once, so a shared arena could be smaller: " +
            formatBytes(demand.perCall) + " of the peak is " + view.phaseName(Phase::PerCall) +
            " memory.";
  return text;
}

/// Each variable and line once.
Text placesText(const MapView& view, const Events& events) {
  constexpr size_t kMostPlaces = 6;
  std::set<Location> seen;
  std::vector<Text> places;
  for (const Event* event : events)
    if (const Location& at = event->userLine().at; seen.insert(at).second)
      places.push_back(join({code(event->variable), code(view.place(at))}, " at "));
  return series(places, kMostPlaces);
}

}  // namespace

void addAllocations(Document& out, const MapView& view) {
  const Map& map = view.map();
  std::map<Group, Events> groups;
  for (const Event* event : view.select(takesMemory)) {
    const bool inside = guardedLock(map, event->locks) != nullptr;
    const Group perCall = inside ? Group::PerCallInside : Group::PerCallOutside;
    groups[event->phase == Phase::PerCall ? perCall : Group::Once].push_back(event);
  }
  const Text perCall = "Per-" + map.unit + " allocations";
  const std::map<Group, Text> titles = {
      {Group::PerCallInside, perCall + " inside " + guardedLocksText(map)},
      {Group::PerCallOutside,
       hasGuardedRegion(map) ? perCall + " outside " + guardedLocksText(map) : perCall},
      {Group::Once, "First-use and init allocations"}};
  for (const auto& [group, events] : groups) {
    out.emplace_back(Heading{2, titles.at(group)});
    // Start-up has other entries than the hot path, so one table for both would be wider.
    for (const Phase phase : {Phase::PerCall, Phase::FirstUse, Phase::Init}) {
      Events part = events;
      std::erase_if(part, [&](const Event* event) { return event->phase != phase; });
      out.emplace_back(allocationTable(view, part, group));
    }
  }
  addRuledOut(out, view);
}

void addHoisting(Document& out, const MapView& view) {
  const Events events =
      view.select([](const Event& event) { return event.op == Op::Alloc && event.hoistable; });
  if (events.empty()) return;
  const bool allOnce =
      std::ranges::all_of(events, [](const Event* event) { return event->count == 1; });
  const Events ranked = rankedBy(events, [](const Event* event) { return largestSize(*event); });
  Table table{{{"Variable"},
               {"Where"},
               {"Adds", true},
               {"Calls saved", true},
               {"Lock"},
               {"Its size changes with"},
               {"Entry"}}};
  for (const Event* event : ranked)
    table.rows.push_back(
        {{variableText(*event), view.shortPath(*event), bytesText(largestSize(*event)),
          allOnce ? Text() : countText(*event), locksText(event->locks),
          dependenceText(view, *event), entryText(*event, events)},
         event->id});

  out.emplace_back(Heading{2, "Could be allocated once"});
  out.emplace_back(Paragraph{
      join({"Each of these has the same size in every " + view.map().unit +
                " for as long as the inputs beside it stay the same, so it could be hoisted.",
            hoistingSummary(view, events)},
           " ")});
  out.emplace_back(std::move(table));
  const Events others = view.select([](const Event& event) {
    return event.op == Op::Alloc && event.phase == Phase::PerCall && !event.hoistable;
  });
  if (!others.empty())
    out.emplace_back(Paragraph{
        "Not listed: " + counted(others.size(), view.phaseName(Phase::PerCall) + " allocation") +
        " whose size follows the data or a loop, or that the " + view.map().unit +
        " does not free (" + placesText(view, others) + ")."});
}

}  // namespace vramscope::audit
