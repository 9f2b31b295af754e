#include "analyzer/cards/caching_allocator.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

namespace vramscope::cards {
namespace {

constexpr uint64_t kMiB = 1U << 20U;
constexpr uint64_t kUnit = 512;
constexpr uint64_t kLargestSmall = kMiB;
constexpr uint64_t kSmallSegment = 2 * kMiB;
/// Blocks below the first size share segments of the second.
constexpr uint64_t kLeastOwnSegment = 10 * kMiB;
constexpr uint64_t kSharedSegment = 20 * kMiB;
/// More than any card has, and little enough to add up.
constexpr uint64_t kLargest = uint64_t{1} << 48U;

}  // namespace

void CachingAllocator::allocate(uint64_t bytes) {
  if (bytes == 0 || bytes > kLargest) return;
  const uint64_t size = llvm::alignTo(bytes, kUnit);
  const bool isSmall = size <= kLargestSmall;
  auto best = blocks_.end();
  for (auto one = blocks_.begin(); one != blocks_.end(); ++one)
    if (one->requested == 0 && one->isSmall == isSmall && one->size >= size &&
        (best == blocks_.end() || one->size < best->size))
      best = one;
  if (best == blocks_.end()) {
    const uint64_t segment = isSmall                   ? kSmallSegment
                             : size < kLeastOwnSegment ? kSharedSegment
                                                       : llvm::alignTo(size, kSmallSegment);
    best = blocks_.insert(best, {++segments_, segment, 0, isSmall});
    reserved_ += segment;
  }
  if (const uint64_t rest = best->size - size; rest > (isSmall ? 0 : kLargestSmall)) {
    blocks_.insert(std::next(best), {best->segment, rest, 0, isSmall});
    best->size = size;
  }
  best->requested = bytes;
  requested_ += bytes;
}

void CachingAllocator::release(uint64_t bytes) {
  const auto found = llvm::find_if(llvm::reverse(blocks_),
                                   [&](const Block& one) { return one.requested == bytes; });
  if (bytes == 0 || found == blocks_.rend()) return;
  const auto block = std::prev(found.base());
  requested_ -= std::exchange(block->requested, 0);
  const auto absorb = [&](std::list<Block>::iterator neighbour) {
    if (neighbour->segment != block->segment || neighbour->requested != 0) return;
    block->size += neighbour->size;
    blocks_.erase(neighbour);
  };
  if (block != blocks_.begin()) absorb(std::prev(block));
  if (std::next(block) != blocks_.end()) absorb(std::next(block));
}

}  // namespace vramscope::cards
