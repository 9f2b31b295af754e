#pragma once

// PyTorch's caching allocator with its default settings, on one stream. It takes segments from the
// driver, cuts blocks out of them, and keeps them when the blocks are freed.

#include <cstdint>
#include <list>

namespace vramscope::cards {

class CachingAllocator {
 public:
  void allocate(uint64_t bytes);
  /// Of a block that was asked for with so many bytes; the latest, if there are several.
  void release(uint64_t bytes);
  /// What the segments have beyond the bytes that live blocks have asked for.
  uint64_t idle() const { return reserved_ - requested_; }

 private:
  struct Block {
    uint64_t segment = 0;
    uint64_t size = 0;
    uint64_t requested = 0;  ///< 0 while it is free.
    bool isSmall = false;    ///< Small blocks have segments of their own.
  };

  std::list<Block> blocks_;  ///< Those of a segment stand together, in order.
  uint64_t segments_ = 0;
  uint64_t reserved_ = 0;
  uint64_t requested_ = 0;
};

}  // namespace vramscope::cards
