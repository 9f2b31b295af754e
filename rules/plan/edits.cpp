#include "rules/plan/edits.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>

#include "analyzer/cards/peaks.h"
#include "analyzer/cards/simulator.h"

namespace vramscope::plan {
namespace {

using llvm::SaturatingAdd;

bool isAt(const Event& event, const Lifetime& block, std::optional<unsigned> place) {
  return event.space == Space::Pinned ? !place : place == block.card;
}

/// The beginnings (true) and ends of blocks, in order.
template <class Blocks>
auto changesOf(const Blocks& blocks) {
  std::multimap<unsigned, std::pair<const typename Blocks::value_type*, bool>> changes;
  for (const auto& block : blocks) {
    changes.insert({block.second->begin, {&block, true}});
    if (block.second->end) changes.insert({*block.second->end, {&block, false}});
  }
  return changes;
}

void grow(Amount& figure, Amount more) {
  figure = figure && more ? Amount(SaturatingAdd(*figure, *more)) : std::nullopt;
}

uint64_t excess(uint64_t a, uint64_t b) { return a - std::min(a, b); }

}  // namespace

/// The highest figures of a replay.
struct Replayer::Reading {
  uint64_t requested = 0;
  uint64_t perCall = 0;
  cards::Held held;
  uint64_t left = 0;

  void raise(const Reading& other) {
    requested = std::max(requested, other.requested);
    perCall = std::max(perCall, other.perCall);
    if (other.held.total() > held.total()) held = other.held;
  }
};

Replayer::Replayer(const Map& map) : map_(map) {
  for (const Event& event : map.events) byId_[event.id] = &event;
  for (const Entry& entry : map.entries) {
    courseIndex_.try_emplace({entry.name, entry.program}, courses_.size());
    Course& course = courses_.emplace_back(Course{&entry, {}, !entry.timeline.truncated});
    std::map<const Event*, uint64_t> counts;
    for (const Lifetime& block : entry.timeline.blocks) {
      const Event* event = byId_.lookup(block.event);
      course.whole &= event != nullptr && block.bytes;
      if (event == nullptr) continue;
      course.blocks.emplace_back(event, &block);
      ++counts[event];
    }
    for (const auto& [event, count] : counts) course.whole &= event->count == count;
  }
}

const Replayer::Course* Replayer::courseOf(const Event& event) const {
  const auto found = courseIndex_.find({event.entry, event.program});
  return found != courseIndex_.end() ? &courses_[found->second] : nullptr;
}

bool Replayer::areApart(const Event& a, const Event& b) const {
  // The timeline has the threads of a call one after another.
  const Course* course = courseOf(a);
  if (course == nullptr || course != courseOf(b) || course->entry->timeline.truncated ||
      llvm::any_of(map_.coverage.approximations, [&](const Approximation& one) {
        return one.kind == Shortcut::Schedule && one.entry == a.entry;
      }))
    return false;
  std::array<std::vector<const Lifetime*>, 2> own;
  for (const auto& [event, block] : course->blocks)
    if (event == &a || event == &b) own[event == &a ? 0 : 1].push_back(block);
  for (const Lifetime* one : own[0])
    for (const Lifetime* other : own[1])
      if (one->begin < other->end.value_or(~0U) && other->begin < one->end.value_or(~0U))
        return false;
  return !own[0].empty() && !own[1].empty();
}

Amount Replayer::roomFor(const Event& event, Place place) const {
  const Amount largest = event.size.bytes ? event.size.bytes : event.size.maxBytes;
  const Course* course = courseOf(event);
  if (course == nullptr) return largest;
  auto own = course->blocks;
  std::erase_if(own, [&](const auto& block) { return block.first != &event; });
  if (own.empty()) return (event.space == Space::Pinned) == !place ? largest : 0;
  uint64_t live = 0;
  uint64_t most = 0;
  for (const auto& [step, change] : changesOf(own)) {
    const Lifetime& block = *change.first->second;
    if (!isAt(event, block, place)) continue;
    if (!block.bytes || !largest) return {};
    live = change.second ? SaturatingAdd(live, *block.bytes) : excess(live, *block.bytes);
    most = std::max({most, live, course->whole ? 0 : *largest});
  }
  return most;
}

Amount Replayer::roomFor(const Event& event) const {
  Amount most = roomFor(event, std::nullopt);
  for (const CardPeak& card : map_.peak.cards) {
    const Amount room = roomFor(event, card.card.value_or(0));
    most = most && room ? std::max(most, room) : std::nullopt;
  }
  return most;
}

std::vector<Amount> Replayer::keptBlocks(const Edits& edits, Place place) const {
  std::vector<Amount> blocks;
  for (const std::vector<const Event*>& arena : edits.arenas) {
    Amount& most = blocks.emplace_back(0);
    for (const Event* event : arena) {
      const Amount room = roomFor(*event, place);
      most = most && room ? std::max(most, room) : std::nullopt;
    }
  }
  if (!place)
    for (const Event* copy : edits.pinned) blocks.push_back(copy->extent);
  return blocks;
}

bool Replayer::takesTurns(const Event& event, Place place) const {
  const auto card = llvm::find_if(
      map_.peak.cards, [&](const CardPeak& one) { return place == one.card.value_or(0); });
  if (card == map_.peak.cards.end() || card->turnLock.empty() || !event.keptBy.empty())
    return false;
  const auto isInside = [&](const Event& one) {
    return llvm::any_of(one.locks, [&](const LockState& lock) {
      return lock.name == card->turnLock && lock.held == Held::Always;
    });
  };
  const auto acquired = [&](const Event& one) {
    return std::ranges::find(one.locks, card->turnLock, &LockState::name)->acquired;
  };
  return isInside(event) && llvm::all_of(event.freedBy, [&](const std::string& id) {
           const Event* free = byId_.lookup(id);
           return free != nullptr &&
                  (free->errorPath || (isInside(*free) && acquired(*free) == acquired(event)));
         });
}

bool Replayer::isSharedByWorkers(const Edits& edits, size_t block, Place place) const {
  return block < edits.arenas.size() &&
         llvm::all_of(
             edits.arenas[block], [&](const Event* one) { return takesTurns(*one, place); });
}

Replayer::Reading Replayer::replay(const Course& course, const Edits& edits, Place place) const {
  const Entry& entry = *course.entry;
  const bool keeps = !edits.pooled.empty() || llvm::any_of(course.blocks, [](const auto& one) {
    return one.first->poolHit;
  });
  cards::Simulator card;
  Reading reading;
  uint64_t perCall = 0;
  auto change = [&](const cards::Request& block, bool begins, bool own) {
    if (begins)
      card.allocate(block);
    else
      card.release(block);
    card.synchronize({}, keeps ? UINT64_MAX : 0);
    if (own) perCall = begins ? SaturatingAdd(perCall, block.bytes) : excess(perCall, block.bytes);
    reading.raise({card.held().requested, perCall, card.held()});
  };
  // The buffers of uploads are kept too: allocating them would cost what the step saves.
  for (const auto [index, bytes] : llvm::enumerate(keptBlocks(edits, place)))
    change({bytes.value_or(0)}, true, !isSharedByWorkers(edits, index, place));
  for (const Event* copy : place ? edits.uploaded : std::vector<const Event*>())
    change({copy->extent.value_or(0)}, true, true);

  auto blocks = course.blocks;
  std::erase_if(blocks, [&](const auto& one) {
    return !isAt(*one.first, *one.second, place) ||
           llvm::any_of(edits.arenas,
                        [&](const auto& arena) { return llvm::is_contained(arena, one.first); });
  });
  for (int call = 0; call < (entry.kind == EntryKind::Hot ? 2 : 1); ++call) {
    for (const auto& [step, one] : changesOf(blocks)) {
      const auto& [event, block] = *one.first;
      if (call > 0 && event->phase != Phase::PerCall) continue;
      const bool pooled = event->pooled || edits.pooled.contains(event);
      change({block->bytes.value_or(0), pooled ? std::optional(cards::kDefaultPool) : std::nullopt},
             one.second, event->phase == Phase::PerCall && !takesTurns(*event, place));
    }
  }
  reading.left = card.held().requested;
  return reading;
}

Replayer::Reading Replayer::highest(const Edits& edits, Place place) const {
  Reading reading;
  uint64_t setUp = 0;
  for (const Course& course : courses_) {
    if (course.entry->kind == EntryKind::Setup)
      setUp = SaturatingAdd(setUp, replay(course, {}, place).left);
    else
      reading.raise(replay(course, edits, place));
  }
  reading.requested = SaturatingAdd(reading.requested, setUp);
  return reading;
}

void Replayer::apply(const Edits& edits, Place place, CardPeak& card) const {
  std::vector<Amount> blocks = keptBlocks(edits, place);
  if (place)
    for (const Event* copy : edits.uploaded) blocks.push_back(copy->extent);
  Amount addedForEach = 0;
  for (const auto [index, bytes] : llvm::enumerate(blocks))
    if (!isSharedByWorkers(edits, index, place)) grow(addedForEach, bytes);
  std::erase(blocks, 0);
  if (blocks.empty() && (!place || edits.pooled.empty())) return;
  Amount added = 0;
  for (const Amount& bytes : blocks) grow(added, bytes);

  const Reading before = highest({}, place);
  const Reading after = highest(edits, place);
  // The map does not say which card an upload goes to.
  const bool exact = added && card.device.bytes == before.requested &&
                     llvm::all_of(courses_, [](const Course& course) { return course.whole; }) &&
                     (!place || edits.uploaded.empty() || map_.peak.cards.size() == 1);
  const uint64_t least = exact ? excess(after.requested, before.requested) : 0;
  const Amount most = exact ? least : added;
  card.device.atLeast = SaturatingAdd(card.device.atLeast, least);
  grow(card.device.bytes, most == least ? most : std::nullopt);
  grow(card.device.atMost, most);
  card.device.live.clear();
  if (exact) card.perWorker.atLeast += excess(after.perCall, before.perCall);
  grow(card.perWorker.atMost, exact ? excess(after.perCall, before.perCall) : addedForEach);
  if (!card.turnLock.empty()) grow(card.perCall.atMost, most);

  Footprint& footprint = card.footprint;
  auto shift = [&](std::string_view what, uint64_t from, uint64_t to) {
    cards::addPart(footprint, what, to, {0, 0});
    cards::reducePart(footprint, what, from);
  };
  shift(cards::kRequests, before.held.requested, after.held.requested);
  shift(cards::kRounding, before.held.rounding, after.held.rounding);
  shift(cards::kPools, before.held.kept, after.held.kept);
  if (!added) footprint.bytes.reset();
  footprint.atLeast = SaturatingAdd(footprint.atLeast, least);
  const uint64_t slack = (cards::driver().page * blocks.size()) +
                         (edits.pooled.empty() ? 0 : 3 * cards::driver().poolChunk);
  for (Amount* bound : {&footprint.needs, &footprint.atMost}) grow(*bound, slack);
  grow(footprint.needs, most);
  grow(footprint.atMost, added);
  for (const Event* event : edits.pooled) grow(footprint.atMost, roomFor(*event, place));
}

Peaks Replayer::peaksAfter(const Edits& edits) const {
  Peaks peaks = map_.peak;
  CardPeak host{{}, peaks.pinned};
  apply(edits, std::nullopt, host);
  const uint64_t tables =
      excess(host.device.atMost.value_or(host.device.atLeast), peaks.pinned.atLeast) /
      cards::driver().pinnedForOne;
  const bool pinsMore =
      host.device.atLeast != peaks.pinned.atLeast || host.device.atMost != peaks.pinned.atMost;
  peaks.pinned = host.device;
  peaks.device.live.clear();
  peaks.footprint = cards::noFootprint();
  for (CardPeak& card : peaks.cards) {
    apply(edits, card.card.value_or(0), card);
    if (pinsMore) cards::addPart(card.footprint, cards::kPageTables, tables, {0, tables});
    if (map_.cardMemory) cards::limitPools(card.footprint, *map_.cardMemory);
    cards::raise(peaks.device, card.device);
    cards::raise(peaks.footprint, card.footprint);
  }
  return peaks;
}

}  // namespace vramscope::plan
