#include "analyzer/cards/simulator.h"

#include <llvm/Support/MathExtras.h>

#include <algorithm>

#include "analyzer/cards/driver.h"

namespace vramscope::cards {
namespace {

/// Far beyond any card, and small enough for sums of figures not to wrap.
constexpr uint64_t kHuge = uint64_t{1} << 56U;

uint64_t capped(__int128 bytes) {
  return static_cast<uint64_t>(std::clamp<__int128>(bytes, 0, kHuge));
}

uint64_t inChunks(uint64_t bytes) { return llvm::alignTo(bytes, driver().poolChunk); }

}  // namespace

uint64_t Simulator::Pool::busy() const {
  Total bytes = live;
  for (const auto& [stream, freed] : pending) bytes += freed;
  return capped(bytes);
}

bool Simulator::allocate(const Request& block, Key stream) {
  hold(block, 1);
  return draw(block, stream);
}

void Simulator::release(const Request& block, std::optional<Key> stream) {
  hold(block, -1);
  if (stream) defer(block, *stream);
}

void Simulator::hold(const Request& block, int64_t copies) {
  const uint64_t bytes = capped(block.bytes);
  if (block.pool) {
    pools_[*block.pool].live += Total{bytes} * copies;
    return;
  }
  plain_ += Total{bytes} * copies;
  if (bytes > driver().page / 2) {
    pages_ += Total{llvm::alignTo(bytes, driver().page)} * copies;
    return;
  }
  small_ += Total{llvm::alignTo(bytes, driver().smallAlignment)} * copies;
  smallBlocks_ += copies;
  mostSmall_ = std::max(mostSmall_, small_);
}

bool Simulator::draw(const Request& block, Key stream) {
  if (!block.pool) return false;
  Pool& pool = pools_[*block.pool];
  if (const auto own = pool.pending.find(stream); own != pool.pending.end())
    own->second -= std::min(own->second, block.bytes);
  const bool had = pool.busy() <= pool.reserved;
  settle();
  return had;
}

void Simulator::defer(const Request& block, Key stream) {
  uint64_t& bytes = block.pool ? pools_[*block.pool].pending[stream] : deferred_[stream];
  bytes = capped(Total{bytes} + block.bytes);
}

void Simulator::settle(uint64_t more) {
  for (auto& [key, pool] : pools_)
    pool.reserved = std::max(pool.reserved, inChunks(pool.busy() + capped(more)));
}

void Simulator::synchronize(std::optional<Key> stream, uint64_t threshold) {
  auto finish = [&](std::map<Key, uint64_t>& frees) {
    if (stream)
      frees.erase(*stream);
    else
      frees.clear();
  };
  finish(deferred_);
  for (auto& [key, pool] : pools_) finish(pool.pending);
  trim(threshold);
}

void Simulator::trim(uint64_t toKeep) {
  if (outlook_ == Outlook::Worst) return;
  for (auto& [key, pool] : pools_)
    if (key != kGraphPool)
      pool.reserved = inChunks(std::max(pool.busy(), std::min(pool.reserved, toKeep)));
}

Held Simulator::held() const {
  const bool worst = outlook_ == Outlook::Worst;
  const uint64_t page = driver().page;
  const Total small = worst ? std::min(smallBlocks_ * page, 2 * mostSmall_ + page) : small_;
  Total requested = plain_;
  Total rounding = pages_ + llvm::alignTo(capped(small), page) - plain_;
  Total pending = 0;
  Total kept = 0;
  for (const auto& [stream, bytes] : deferred_) pending += bytes;
  for (const auto& [key, pool] : pools_) {
    const uint64_t busy = pool.busy();
    requested += pool.live;
    pending += busy - capped(pool.live);
    // Blocks that straddle chunks keep some of them from being given back.
    rounding += inChunks(busy) - busy + (worst ? 2 * driver().poolChunk : 0);
    kept += pool.reserved - std::min(pool.reserved, inChunks(busy));
  }
  return {capped(requested), capped(rounding), capped(pending), capped(kept)};
}

}  // namespace vramscope::cards
