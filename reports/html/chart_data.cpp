// A timeline has a step for each allocation, free and lock change. The chart also gives one to each
// first and last use of a block, so that it can show when the block is idle.

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "reports/html/parts.h"

namespace vramscope::html {
namespace {

/// The schedule's stay for each block of the timeline that has one.
std::map<const Lifetime*, const Stay*> staysOf(const Entry& entry) {
  std::map<std::string_view, std::vector<const Stay*>> waiting;
  for (const Stay& stay : llvm::reverse(entry.schedule)) waiting[stay.event].push_back(&stay);
  std::map<const Lifetime*, const Stay*> stays;
  for (const Lifetime& block : entry.timeline.blocks) {
    std::vector<const Stay*>& own = waiting[block.event];
    if (own.empty()) continue;
    stays[&block] = own.back();
    own.pop_back();
  }
  return stays;
}

bool hasUses(const Stay& stay) { return stay.firstUse != stay.begin || stay.lastUse != stay.end; }

/// Puts the steps of a timeline and the times of uses into one order.
class Axis {
 public:
  Axis(const MapView& view, const Entry& entry, const std::map<const Lifetime*, const Stay*>& stays)
      : timeline_(entry.timeline) {
    std::map<unsigned, unsigned> stepAt;
    for (const auto& [block, stay] : stays) {
      stepAt[stay->begin] = block->begin;
      if (block->end) stepAt[stay->end] = *block->end;
    }
    unsigned cursor = 0;
    for (const auto& [time, locked] : usesOf(view, entry, stays)) {
      const auto next = stepAt.upper_bound(time);
      if (next != stepAt.begin()) cursor = std::max(cursor, std::prev(next)->second);
      // A lock's steps have no time, so a use moves on to where the lock is as its call finds it.
      const unsigned limit = next != stepAt.end() ? next->second : timeline_.steps;
      unsigned step = cursor;
      while (locked && step < limit && isLocked(step) != *locked) ++step;
      if (step < limit) cursor = step;
      uses_[time] = cursor + after_.size() + 1;
      after_.push_back(cursor);
    }
  }

  unsigned ofStep(unsigned step) const {
    return step + (std::ranges::lower_bound(after_, step) - after_.begin());
  }
  unsigned ofUse(unsigned time) const { return uses_.at(time); }

 private:
  /// The time of each first and last use, and whether it is inside a guarded lock if that is known.
  static std::map<unsigned, std::optional<bool>> usesOf(
      const MapView& view, const Entry& entry,
      const std::map<const Lifetime*, const Stay*>& stays) {
    const auto placesOf = [](const std::vector<Frame>& path) {
      std::vector<Location> places;
      for (const Frame& frame : path) places.push_back(frame.at);
      return places;
    };
    std::map<std::vector<Location>, bool> locked;
    for (const Event& event : view.map().events)
      if (view.entryOf(event) == &entry)
        locked.emplace(placesOf(event.path), guardedLock(view.map(), event.locks) != nullptr);
    std::map<unsigned, std::optional<bool>> uses;
    const auto note = [&](unsigned time, const std::vector<Frame>& path) {
      const auto found = locked.find(placesOf(path));
      uses[time] = found != locked.end() ? std::optional(found->second) : std::nullopt;
    };
    for (const auto& [block, stay] : stays)
      if (const Event* event = view.find(block->event); event != nullptr && hasUses(*stay)) {
        note(stay->firstUse, event->firstUse);
        note(stay->lastUse, event->lastUse);
      }
    return uses;
  }

  bool isLocked(unsigned step) const {
    return llvm::any_of(timeline_.locks, [&](const LockSpan& span) {
      return span.begin <= step && step < span.end;
    });
  }

  const Timeline& timeline_;
  std::vector<unsigned> after_;  ///< For each use in order, the step that it follows.
  std::map<unsigned, unsigned> uses_;
};

/// A footprint is that of the whole map, and belongs over the entry that sets the peak.
Json cardsOf(const MapView& view, const Entry& entry) {
  Json cards = Json::array();
  for (const CardPeak& card : view.map().peak.cards)
    if (card.footprint.bytes && card.device.bytes &&
        llvm::any_of(card.device.live, [&](const std::string& id) {
          const Event* event = view.find(id);
          return event != nullptr && view.entryOf(*event) == &entry;
        }))
      cards.push_back({{"card", card.card.value_or(0)},
                       {"requested", *card.device.bytes},
                       {"footprint", *card.footprint.bytes}});
  return cards;
}

Json settledBytes(const Peak& peak) { return peak.isSettled() ? Json(peak.atLeast) : Json(); }

}  // namespace

Json chartData(const MapView& view, const Entry& entry) {
  const std::map<const Lifetime*, const Stay*> stays = staysOf(entry);
  const Axis axis(view, entry, stays);
  Json blocks = Json::array();
  for (const Lifetime& block : entry.timeline.blocks) {
    const Event* event = view.find(block.event);
    if (event == nullptr) continue;
    const unsigned begin = axis.ofStep(block.begin);
    const unsigned end = std::max(axis.ofStep(block.end.value_or(entry.timeline.steps)), begin + 1);
    std::pair busy(begin, end);
    if (const auto found = stays.find(&block); found != stays.end()) {
      const Stay& stay = *found->second;
      if (stay.isUnused)
        busy = {end, end};
      else if (hasUses(stay))
        busy = {std::clamp(axis.ofUse(stay.firstUse), begin, end - 1),
                std::clamp(axis.ofUse(stay.lastUse) + 1, begin + 1, end)};
    }
    blocks.push_back({{"event", block.event},
                      {"label", event->variable.empty() ? event->api : event->variable},
                      {"place", view.place(event->userLine().at)},
                      {"phase", view.phaseName(event->phase)},
                      {"once", event->phase != Phase::PerCall},
                      {"pinned", event->space == Space::Pinned},
                      {"bytes", toJson(block.bytes)},
                      {"card", block.card},
                      {"begin", begin},
                      {"end", end},
                      {"busyFrom", busy.first},
                      {"busyUntil", busy.second}});
  }
  Json locks = Json::array();
  for (const LockSpan& span : entry.timeline.locks)
    locks.push_back(
        {{"name", span.name}, {"begin", axis.ofStep(span.begin)}, {"end", axis.ofStep(span.end)}});
  return {{"steps", axis.ofStep(entry.timeline.steps)},
          {"unit", view.map().unit},
          {"devicePeak", settledBytes(entry.firstCall.device)},
          {"pinnedPeak", settledBytes(entry.firstCall.pinned)},
          {"blocks", std::move(blocks)},
          {"locks", std::move(locks)},
          {"cards", cardsOf(view, entry)}};
}

}  // namespace vramscope::html
