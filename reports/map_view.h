#pragma once

// A map with the indexes and the short names that every report needs.

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "analyzer/map.h"
#include "reports/document/document.h"

namespace vramscope {

using Events = std::vector<const Event*>;

/// An allocation or a pinning.
inline bool takesMemory(const Event& event) { return event.op == Op::Alloc || event.op == Op::Pin; }

/// On the main path, and not ruled out by the scenario.
inline bool happens(const Event& event) {
  return !event.errorPath && (event.count != 0 || event.steadyCount.value_or(0) != 0);
}

/// Where a peak falls is a guess until every size is known.
inline bool isAtKnownPeak(const Peak& peak, const std::string& eventId) {
  return peak.isSettled() && std::ranges::count(peak.live, eventId) > 0;
}

/// The size of one occurrence: "8 GiB", "1 MiB to 4 MiB" or "unknown".
doc::Text sizeText(const Event& event);

/// The occurrences in the first call: a number, else the turns of its loops, else "0 or 1".
doc::Text countText(const Event& event);

/// The turns of the loops around the event as a formula; empty if one of them has none.
std::string turnsFormula(const Event& event);

/// The wrapper and the CUDA call that it comes down to.
doc::Text callText(const Event& event);

/// The locks held, with "sometimes" where it applies.
doc::Text locksText(const std::vector<LockState>& locks);

class MapView {
 public:
  explicit MapView(const Map& map);

  const Map& map() const { return map_; }

  /// Null for an id that the map lacks.
  const Event* find(const std::string& id) const;

  /// The entry that reaches an event; null if the map lacks it.
  const Entry* entryOf(const Event& event) const;

  /// Whether that input is a property of the card, and so has no place in the source.
  bool isOfCard(const std::string& input) const { return cardInputs_.contains(input); }

  /// Whether the place is in a dependency, which the project's maintainers do not edit.
  bool isInDependency(const Location& at) const;

  /// What a link to a finding or an accepted one of the map names: "leak-prove.cu:20".
  const std::string& anchorOf(const Finding& finding) const { return anchors_.at(&finding); }

  /// The events that happen and satisfy `wanted`, in program order.
  Events select(const std::function<bool(const Event&)>& wanted) const;

  /// "file.cu:12", with as few folders as tell the file from others in the map.
  std::string place(const Location& at) const;

  /// The places in order, as "a.cu:5 › :9". A line stands alone if its file is that before it.
  doc::Text chain(const std::vector<Location>& places, const char* separator = " › ") const;

  /// The user's line, with the call sites that tell this path from others of its kind.
  doc::Text shortPath(const Event& event) const;

  /// "per-proof" for Phase::PerCall where the profile names that unit.
  std::string phaseName(Phase phase) const;

  /// Where the memory is released, or who keeps it.
  doc::Text releaseText(const Event& event) const;

 private:
  void nameFiles();
  void findForks();
  void nameFindings();

  const Map& map_;
  std::map<std::string_view, const Event*> byId_;
  std::map<std::pair<std::string_view, std::string_view>, const Entry*> entries_;
  std::set<std::string_view> cardInputs_;
  std::map<const Finding*, std::string> anchors_;
  std::map<std::string, std::string> shortNames_;
  std::map<const Event*, std::set<size_t>> forks_;
};

/// What a link to one of a finding's steps names; `index` counts from 0.
std::string stepAnchor(const std::string& findingAnchor, size_t index);

/// An entry's name, with its program where the project has several.
doc::Text entryName(const std::string& entry, const std::string& program);

/// The event's entry, or nothing when all of `among`, which are in program order, share it.
doc::Text entryText(const Event& event, const Events& among);

}  // namespace vramscope
