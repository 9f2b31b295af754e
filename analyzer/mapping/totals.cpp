#include "analyzer/mapping/totals.h"

#include <algorithm>

#include "analyzer/cards/peaks.h"
#include "analyzer/mapping/workers.h"

namespace vramscope {
namespace {

Peaks nothing() { return {cards::noPeak(), cards::noPeak()}; }

CardPeak idleCard(std::optional<unsigned> number) {
  return {number, cards::noPeak(), cards::noFootprint(), {0, 0}};
}

CardPeak& cardIn(std::vector<CardPeak>& all, std::optional<unsigned> number) {
  const auto found = std::ranges::find(all, number, &CardPeak::card);
  return found != all.end() ? *found : all.emplace_back(idleCard(number));
}

/// What a card holds if it is the same as `other`, which is not known.
CardPeak perhaps(CardPeak other) {
  if (other.device.atMost != 0) other.device.bytes.reset();
  other.device.atLeast = other.footprint.atLeast = 0;
  other.device.live.clear();
  other.footprint.parts.clear();
  other.footprint.bytes = 0;
  return other;
}

void raise(Peaks& highest, const Peaks& other) {
  cards::raise(highest.device, other.device);
  cards::raise(highest.pinned, other.pinned);
  for (const CardPeak& card : other.cards) cards::raise(cardIn(highest.cards, card.card), card);
}

Peaks lowerBoundsOf(Peaks peaks) {
  const auto narrow = [](Peak& peak) {
    peak.bytes = peak.atMost = peak.atLeast;
    peak.missing.clear();
  };
  narrow(peaks.device);
  narrow(peaks.pinned);
  for (CardPeak& card : peaks.cards) {
    narrow(card.device);
    const uint64_t least = card.footprint.atLeast;
    card.footprint = {.bytes = least, .atLeast = least, .atMost = least, .needs = least};
  }
  return peaks;
}

Peaks together(Peaks a, const Peaks& b) {
  const Peaks before = a;
  a.device = cards::together(std::move(a.device), b.device);
  a.pinned = cards::together(std::move(a.pinned), b.pinned);
  for (const CardPeak& card : b.cards) cardIn(a.cards, card.card);
  auto mayShare = [](const CardPeak& one, const CardPeak& other) {
    return one.card.has_value() != other.card.has_value();
  };
  for (CardPeak& card : a.cards) {
    CardPeak added = idleCard(card.card);
    CardPeak unsure = added;
    for (const CardPeak& other : b.cards) {
      if (other.card == card.card) cards::raise(added, other);
      if (mayShare(card, other)) cards::raise(unsure, perhaps(other));
    }
    if (std::ranges::count(before.cards, card.card, &CardPeak::card) == 0) {
      unsure = idleCard(card.card);
      for (const CardPeak& other : before.cards)
        if (mayShare(card, other)) cards::raise(unsure, perhaps(other));
    }
    card = cards::together(cards::together(std::move(card), added), unsure);
  }
  if (a.cards.size() < 2 || before.device.atMost == 0 || b.device.atMost == 0) return a;

  // The fullest card of the one need not be that of the other.
  Peak fullest = cards::noPeak();
  for (const CardPeak& card : a.cards) cards::raise(fullest, card.device);
  for (const Peak* alone : {&before.device, &b.device}) cards::raise(fullest, *alone);
  a.device = std::move(fullest);
  return a;
}

void subtract(uint64_t bytes, uint64_t& least, std::initializer_list<Amount*> figures) {
  least -= std::min(least, bytes);
  for (Amount* figure : figures)
    if (*figure) **figure -= std::min(**figure, bytes);
}

/// What static initialisation keeps is part of every entry's own figures.
Peaks without(Peaks own, const Peaks& statics) {
  auto reduce = [](Peak& peak, const Peak& shared) {
    const uint64_t bytes = std::min(peak.atLeast, shared.atLeast);
    subtract(bytes, peak.atLeast, {&peak.bytes, &peak.atMost});
    return bytes;
  };
  reduce(own.device, statics.device);
  reduce(own.pinned, statics.pinned);
  for (const CardPeak& shared : statics.cards) {
    CardPeak& card = cardIn(own.cards, shared.card);
    const uint64_t bytes = reduce(card.device, shared.device);
    cards::reducePart(card.footprint, cards::kRequests, bytes);
    subtract(bytes, card.footprint.atLeast, {&card.footprint.atMost, &card.footprint.needs});
  }
  return own;
}

void open(Footprint& footprint, bool cut) {
  if (cut) footprint.bytes.reset();
  footprint.atMost = footprint.needs = std::nullopt;
}

bool holdsNothing(const Peaks& peaks) {
  return peaks.device.atMost == 0 && peaks.pinned.atMost == 0;
}

/// Adds what a card holds for any process that uses it.
void addContext(CardPeak& card, const Peak& pinned, const cards::Hardware& hardware) {
  const cards::Driver& driver = cards::driver();
  Footprint& footprint = card.footprint;
  cards::addPart(footprint, cards::kContext, hardware.likelyContext(),
                 {card.device.atLeast != 0 ? hardware.leastContext() : 0, hardware.mostContext()});
  cards::addPart(footprint, cards::kKernels, driver.likelyKernels, {0, driver.mostKernels});
  // Without a bound, pinned memory is still no more than the host has.
  constexpr uint64_t kLargeHost = uint64_t{1} << 40U;
  const uint64_t most = pinned.atMost.value_or(pinned.isSettled() ? pinned.atLeast : kLargeHost);
  cards::addPart(footprint, cards::kPageTables, pinned.atLeast / driver.pinnedForOne,
                 {0, most / driver.pinnedForOne});
  if (hardware.memory) cards::limitPools(footprint, *hardware.memory);
  std::ranges::stable_sort(footprint.parts, std::greater(), &FootprintPart::bytes);
}

}  // namespace

Totals::Totals(const cards::Hardware& hardware, std::span<const std::string> sharedLocks)
    : process_{hardware, sharedLocks}, highest_(nothing()) {}

size_t Totals::add(EntryKind kind, EntryPeaks peaks) {
  unread_ |= peaks.unread;
  cut_ |= peaks.cut;
  parts_.push_back({kind, std::move(peaks)});
  return parts_.size() - 1;
}

bool Totals::hasGaps(llvm::ArrayRef<size_t> entries) const {
  return llvm::any_of(entries, [&](size_t entry) { return parts_[entry].peaks.unread; });
}

bool Totals::lacksInputs(llvm::ArrayRef<size_t> entries) const {
  return llvm::any_of(entries, [&](size_t entry) { return parts_[entry].peaks.lacksInputs; });
}

void Totals::replace(llvm::ArrayRef<size_t> entries, EntryPeaks together, bool takesDevice,
                     bool takesPinned) {
  if (together.unread) {
    // Each entry's own count is still that of one sequence.
    together = {nothing(), nothing(), nothing(), false, false};
    Peaks setUp = nothing();
    for (const size_t entry : entries) {
      const Part& part = parts_[entry];
      if (part.kind == EntryKind::Setup) raise(setUp, part.peaks.left);
      if (part.kind != EntryKind::Hot) continue;
      for (const Peaks* own : {&part.peaks.first, &part.peaks.steady}) raise(together.steady, *own);
      raise(together.left, part.peaks.left);
      llvm::append_range(together.loads, part.peaks.loads);
    }
    for (Peaks* peaks : {&together.steady, &together.left}) {
      raise(*peaks, setUp);
      if (takesPinned) peaks->pinned.open();
      if (!takesDevice) continue;
      peaks->device.open();
      for (CardPeak& card : peaks->cards) {
        card.device.open();
        open(card.footprint, !hasGaps(entries));
      }
    }
  }
  // Large conditions can cost the joint count a lower bound that one entry's own has.
  for (const size_t entry : entries)
    if (const Part& part = parts_[entry]; part.kind == EntryKind::Hot)
      for (const Peaks* own : {&part.peaks.first, &part.peaks.steady})
        raise(together.steady, lowerBoundsOf(*own));
  together.first = nothing();
  for (const size_t entry : entries) parts_[entry].isReplaced = true;
  add(EntryKind::Hot, std::move(together));
}

void Totals::endProgram(const Program& program) {
  Peaks own = nothing();
  Peaks statics = nothing();
  Peaks setUp = nothing();       // What all set-up entries keep,
  Peaks setUpApart = nothing();  // and those whose memory no hot entry's figures have.
  std::vector<const Part*> working;
  for (const Part& part : parts_) {
    if (part.kind == EntryKind::StaticInit) statics = part.peaks.left;
    if (part.kind == EntryKind::Setup) {
      raise(own, together(part.peaks.first, setUp));
      const Peaks kept = without(part.peaks.left, statics);
      setUp = together(setUp, kept);
      if (!part.isReplaced) setUpApart = together(setUpApart, kept);
    } else if (!part.isReplaced) {
      working.push_back(&part);
    }
    if (part.kind != EntryKind::Setup && !part.isReplaced)
      llvm::append_range(loads_, part.peaks.loads);
  }

  const auto keptBy = [&](const Part& part) {
    const Peaks kept = without(part.peaks.left, statics);
    return part.kind != EntryKind::Hot || part.peaks.unread || holdsNothing(kept)
               ? std::nullopt
               : std::optional(kept);
  };
  // For each entry, what those after it keep.
  std::vector<std::shared_ptr<const Peaks>> later(working.size() + 1,
                                                  std::make_shared<Peaks>(setUpApart));
  for (size_t i = working.size(); i-- > 0;) {
    const std::optional<Peaks> kept = keptBy(*working[i]);
    later[i] = kept ? std::make_shared<Peaks>(together(*later[i + 1], *kept)) : later[i + 1];
  }
  Peaks earlier = nothing();
  for (const auto [index, part] : llvm::enumerate(working)) {
    const Peaks others =
        part->kind == EntryKind::Hot ? together(*later[index + 1], earlier) : setUpApart;
    for (const Peaks* peaks : {&part->peaks.first, &part->peaks.steady})
      raise(own, together(*peaks, others));
    if (const std::optional<Peaks> kept = keptBy(*part)) earlier = together(earlier, *kept);
  }
  // A module is loaded with its first kernel, so one that is not used takes nothing.
  uint64_t variables = 0;
  for (const ir::Global& global : program.code().globals)
    if (global.onDevice && global.defined)
      variables = llvm::SaturatingAdd(variables, program.type(global.type).size);
  // The context has a stack of the usual size for each thread that can be resident.
  const DeviceCode::Needs needs = program.deviceCode().needs();
  const cards::Driver& driver = cards::driver();
  const uint64_t stack = needs.stack > driver.stack ? std::min(needs.stack, driver.mostStack) : 0;
  const uint64_t sure = std::min(needs.sureStack, stack);
  const uint64_t reserves =
      (needs.heap ? driver.heap : 0) + (needs.launches ? driver.deviceRuntime : 0);
  const cards::Hardware& hardware = process_.hardware;
  for (CardPeak& card : own.cards) {
    cards::addPart(card.footprint, cards::kVariables, variables, {0, variables});
    cards::addPart(card.footprint, cards::kStacks,
                   (sure - std::min(sure, driver.stack)) * hardware.likelyThreads() + reserves,
                   {0, stack * hardware.mostThreads() + reserves});
  }
  raise(highest_, own);
  parts_.clear();
  process_.releaseThreshold = 0;
}

Peaks Totals::finish(bool allRead, bool parsed) {
  Peaks peaks = std::move(highest_);
  std::ranges::sort(peaks.cards, {}, [](const CardPeak& one) { return one.card.value_or(~0U); });
  peaks.footprint = cards::noFootprint();
  for (CardPeak& card : peaks.cards) {
    if (card.card && !peaks.cards.back().card) cards::raise(card, perhaps(peaks.cards.back()));
    addWorkers(card, loads_);
    if (unread_ || !allRead) {
      card.device.open();
      card.perWorker.atMost = card.perCall.atMost = std::nullopt;
      open(card.footprint, cut_ || !parsed);
    }
    addContext(card, peaks.pinned, process_.hardware);
    cards::raise(peaks.footprint, card.footprint);
  }
  if (unread_ || !allRead) open(peaks.footprint, cut_ || !parsed);
  if (!allRead)
    for (Peak* peak : {&peaks.device, &peaks.pinned}) peak->open();
  if (process_.hardware.isAmd) {
    peaks.footprint = {};
    for (CardPeak& card : peaks.cards) card.footprint = {};
  }
  return peaks;
}

}  // namespace vramscope
