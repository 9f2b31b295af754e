#include "analyzer/mapping/driver_memory.h"

#include <algorithm>

#include "analyzer/cards/peaks.h"
#include "analyzer/mapping/evidence.h"

namespace vramscope {
namespace {

using cuda::Operation;

/// More blocks than any card has room for.
constexpr uint64_t kCountless = uint64_t{1} << 48U;
constexpr Wide kStackLimit = 0;
constexpr Wide kHeapLimit = 2;
constexpr Wide kPendingLaunchLimit = 4;

cards::Key keyOf(Value handle) { return cards::kGraphPool + 1 + handle->bare->id; }

cards::Request requestOf(const Occurrence& made, uint64_t bytes) {
  if (made.graph != nullptr) return {bytes, cards::kGraphPool};
  if (made.pool != nullptr) return {bytes, keyOf(made.pool)};
  if (made.stream != nullptr) return {bytes, cards::kDefaultPool};
  return {bytes};
}

constexpr const char* kTorchAllocator = "PyTorch's caching allocator";

bool isContext(const Occurrence& call) { return call.api->operation == Operation::CreateContext; }

/// The work area of a cuFFT plan. Short transforms need none. Long ones need a copy of the data,
/// and four where a large prime factor calls for Bluestein's algorithm.
Span workArea(Span data, Span longest) {
  constexpr uint64_t kShort = 1U << 15U;
  constexpr uint64_t kLargestRadix = 127;
  // NVIDIA gives eight copies as the most, and Bluestein's tables took up to four more.
  constexpr uint64_t kMostCopies = 12;
  uint64_t rest = longest.low;
  for (uint64_t factor = 2; factor <= kLargestRadix && rest > 1; ++factor)
    while (rest % factor == 0) rest /= factor;
  const uint64_t copies = longest.low <= kShort ? 0 : rest == 1 ? 1 : 4;
  return data * Span{copies, kMostCopies};
}

}  // namespace

cards::Key DriverMemory::streamOf(const Occurrence& call) const {
  return call.stream != nullptr ? keyOf(count_.terms.resolve(call.stream, call.when)) : 0;
}

void DriverMemory::account(const Holdings::Live& block, int sign) {
  if (block.card == nullptr) return;
  State& state = states_[block.card];
  auto copies = [&](uint64_t count) {
    return sign * static_cast<int64_t>(std::min(count, kCountless));
  };
  if (isOfTorch(*block.made)) {
    // How far its segments fill depends on all that the process has done before.
    if (!llvm::is_contained(state.open, kTorchAllocator)) state.open.emplace_back(kTorchAllocator);
    const uint64_t bytes = (block.size * block.copies).low;
    sign > 0 ? state.tensors.allocate(bytes) : state.tensors.release(bytes);
  } else {
    state.likely.simulator.hold(requestOf(*block.made, block.size.low), copies(block.copies.low));
  }
  state.worst.simulator.hold(requestOf(*block.made, block.size.high), copies(block.copies.high));
  if (block.made->api->space == Space::Managed)
    state.managed += sign * Wide{(block.size * block.copies).high};
}

bool DriverMemory::draw(const Holdings::Live& block) {
  if (block.card == nullptr) return false;
  if (isOfTorch(*block.made)) return true;
  State& state = states_[block.card];
  const cards::Key stream = streamOf(*block.made);
  state.worst.simulator.draw(requestOf(*block.made, block.size.high), stream);
  return state.likely.simulator.draw(requestOf(*block.made, block.size.low), stream);
}

void DriverMemory::defer(const Holdings::Live& block, const Occurrence& freed) {
  if (block.card == nullptr || freed.stream == nullptr || freed.graph != nullptr) return;
  State& state = states_[block.card];
  state.likely.simulator.defer(requestOf(*block.made, block.size.low), streamOf(freed));
  state.worst.simulator.defer(requestOf(*block.made, block.size.high), streamOf(freed));
  state.deferredWhen[streamOf(freed)] |= freed.when;
}

void DriverMemory::synchronize(Card card, const Occurrence& sync) {
  const auto stream = sync.stream != nullptr ? std::optional(streamOf(sync)) : std::nullopt;
  for (auto& [its, state] : states_) {
    // A stream knows its card, unless it is the default one.
    if (its != card && (sync.stream == nullptr || sync.stream->isConstant())) continue;
    state.likely.simulator.synchronize(stream, process_.releaseThreshold);
    // Which frees an event follows is not tracked.
    if (sync.event != nullptr) continue;
    // The bound counts on a sync only where every run that has frees pending comes to it.
    std::erase_if(state.deferredWhen, [&](const auto& pending) {
      const auto& [key, when] = pending;
      if (stream.value_or(key) != key || chanceOf(count_, when & ~sync.when) != Chance::Never)
        return false;
      state.worst.simulator.synchronize(key, 0);
      return true;
    });
  }
}

void DriverMemory::giveBack(State& state, const Occurrence& call,
                            llvm::function_ref<bool(const Taken&)> its) {
  // The handle is not followed: the estimate takes the latest, and the bound the smallest.
  auto takeOne = [](std::vector<Taken>& all, Taken* one) {
    if (one == nullptr || one->copies == Span::kOpen) return;
    --one->copies;
    if (one->copies == 0) all.erase(all.begin() + (one - all.data()));
  };
  Taken* latest = nullptr;
  for (Taken& one : state.likely.taken)
    if (its(one)) latest = &one;
  takeOne(state.likely.taken, latest);
  Taken* smallest = nullptr;
  for (Taken& one : state.worst.taken)
    if (its(one) && (one.call->when & count_.history.mainPath).implies(call.when) &&
        (smallest == nullptr || one.bytes <= smallest->bytes))
      smallest = &one;
  takeOne(state.worst.taken, smallest);
}

void DriverMemory::callLibrary(State& state, const Occurrence& call) {
  const cuda::Api& api = *call.api;
  if (api.use == cuda::LibraryUse::Frees)
    return giveBack(state, call, [&](const Taken& one) { return one.call->api->name == api.name; });
  const Span work = call.size != nullptr ? workArea(spanOf(count_, call.size, call.when),
                                                    spanOf(count_, call.from, call.when))
                                         : Span();
  if ((!api.needs || work.high == Span::kOpen) && !llvm::is_contained(state.open, call.variable))
    state.open.push_back(call.variable);
  if (!api.needs) return;
  state.code[api.name] = api.needs->mostCode;
  const Span bytes = Span{api.needs->likely, api.needs->most} +
                     (work.high == Span::kOpen ? Span::of(work.low) : work);
  state.likely.taken.push_back({&call, bytes.low});
  state.worst.taken.push_back({&call, bytes.high});
}

void DriverMemory::setLimit(State& state, const Occurrence& call) {
  if (call.from->isConstant() && call.from->number() > kHeapLimit &&
      call.from->number() != kPendingLaunchLimit)
    return;
  const Wide limit = call.from->isConstant() ? call.from->number() : kStackLimit;
  Span bytes = spanOf(count_, call.size, call.when);
  if (limit == kStackLimit)
    bytes = (bytes - Span::of(cards::driver().stack)) *
            Span{process_.hardware.likelyThreads(), process_.hardware.mostThreads()};
  if (limit == kPendingLaunchLimit) bytes = bytes * Span::of(cards::driver().pendingLaunch);
  state.likely.limits[limit] = bytes.low;
  state.worst.limits[limit] = std::max(state.worst.limits[limit], bytes.high);
}

void DriverMemory::reserve(Card card, const Occurrence& call) {
  State& state = states_[card];
  switch (call.api->operation) {
    case Operation::Library: return callLibrary(state, call);
    case Operation::SetLimit: return setLimit(state, call);
    case Operation::CreateContext:
      state.likely.taken.push_back({&call, process_.hardware.likelyContext()});
      state.worst.taken.push_back({&call, process_.hardware.mostContext()});
      return;
    case Operation::PoolAttribute:
      process_.releaseThreshold = spanOf(count_, call.size, call.when).high;
      return;
    default: state.likely.simulator.trim(spanOf(count_, call.size, call.when).high);
  }
}

void DriverMemory::reset(Card card, const Occurrence& reset) {
  State& state = states_[card];
  if (reset.pointer != nullptr)
    return giveBack(state, reset, [](const Taken& one) { return isContext(*one.call); });
  std::erase_if(state.likely.taken, [](const Taken& one) { return !isContext(*one.call); });
  state.likely.limits.clear();
}

void DriverMemory::beginTurn() {
  ++depth_;
  for (auto& [card, state] : states_) {
    for (Outlook* outlook : {&state.likely, &state.worst}) {
      outlook->deferredBefore.resize(depth_);
      outlook->deferredBefore.back() = outlook->simulator.deferred();
    }
  }
}

void DriverMemory::finishTurn(TurnId turn) {
  const Span turns = turnsOf(count_, turn);
  for (auto& [card, state] : states_) {
    for (const auto& [outlook, times] :
         {std::pair(&state.likely, turns.low), std::pair(&state.worst, turns.high)}) {
      for (Taken& one : outlook->taken)
        if (count_.history.isWithin(*one.call, turn) && one.call->once == 0)
          one.copies = llvm::SaturatingMultiply(one.copies, times);
      outlook->deferredBefore.resize(depth_);
      for (auto& [stream, bytes] : outlook->simulator.deferred())
        if (const uint64_t before = outlook->deferredBefore.back()[stream]; bytes > before)
          bytes = llvm::SaturatingMultiplyAdd(bytes - before, times, before);
    }
  }
  --depth_;
}

Overhead DriverMemory::overhead(Card card, const Usage& usage) {
  if (card == nullptr) return {};
  State& state = states_[card];
  Overhead beyond{.managed = static_cast<uint64_t>(std::min<Wide>(state.managed, Span::kOpen))};

  state.likely.simulator.settle();
  const cards::Held likely = state.likely.simulator.held();
  beyond.rounding = likely.rounding;
  beyond.pools = likely.pending + likely.kept + state.tensors.idle();
  for (const Taken& one : state.likely.taken) {
    uint64_t& part = isContext(*one.call) ? beyond.contexts : beyond.libraries;
    part = llvm::SaturatingMultiplyAdd(one.bytes, one.copies, part);
  }
  // A program that makes its own context has no other.
  beyond.contexts -= std::min(beyond.contexts, process_.hardware.likelyContext());
  for (const auto& [limit, bytes] : state.likely.limits)
    beyond.contexts = llvm::SaturatingAdd(beyond.contexts, bytes);

  // The simulator has the blocks of all paths, and not those that other threads may hold now.
  const uint64_t simulated = state.worst.simulator.held().requested;
  const uint64_t others = usage.bytes.high - std::min(usage.bytes.high, simulated);
  state.worst.simulator.settle(others);
  const cards::Held worst = state.worst.simulator.held();
  uint64_t needed = worst.rounding + worst.pending;
  if (others != 0) needed += cards::driver().page * usage.events.size();
  for (const Taken& one : state.worst.taken)
    needed = llvm::SaturatingMultiplyAdd(one.bytes, one.copies, needed);
  for (const auto& [limit, bytes] : state.worst.limits) needed = llvm::SaturatingAdd(needed, bytes);
  for (const auto& [library, bytes] : state.code) needed = llvm::SaturatingAdd(needed, bytes);
  const uint64_t idle = worst.kept + (simulated - std::min(simulated, usage.bytes.high));
  beyond.most = llvm::SaturatingAdd(needed, idle);
  beyond.reclaimable = beyond.most - needed;
  return beyond;
}

void DriverMemory::finish(CardPeak& peak) const {
  for (const auto& [card, state] : states_)
    if (numberOf(card) == peak.card) llvm::append_range(peak.footprint.open, state.open);
  if (!peak.footprint.open.empty()) peak.footprint.atMost.reset();
}

}  // namespace vramscope
