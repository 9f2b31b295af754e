#pragma once

// The driver's allocators on one card. Predictions, traces and plans are all replayed on this.

#include <cstdint>
#include <map>
#include <optional>

namespace vramscope::cards {

/// Tells streams, or pools, apart.
using Key = uint64_t;
inline constexpr Key kDefaultPool = 0;
/// The allocation nodes of graphs share a pool that no sync trims.
inline constexpr Key kGraphPool = 1;

struct Request {
  uint64_t bytes = 0;
  std::optional<Key> pool;  ///< If it is stream-ordered.
};

struct Held {
  uint64_t requested = 0;
  uint64_t rounding = 0;
  uint64_t pending = 0;  ///< Freed on a stream that has not been synchronised since.
  uint64_t kept = 0;     ///< Idle in pools. The driver takes it back when it runs short.

  uint64_t total() const { return requested + rounding + pending + kept; }
};

class Simulator {
 public:
  /// In the worst case no pool is trimmed, and small blocks leave their pages half empty.
  enum class Outlook : uint8_t { Likely, Worst };
  explicit Simulator(Outlook outlook = Outlook::Likely) : outlook_(outlook) {}

  /// Returns true if a pool had the memory already.
  bool allocate(const Request& block, Key stream = 0);
  /// With a stream, in that stream's order.
  void release(const Request& block, std::optional<Key> stream = {});
  /// Of one stream, or of all. Pools then give up what they have beyond `threshold`.
  void synchronize(std::optional<Key> stream, uint64_t threshold);
  void trim(uint64_t toKeep);
  Held held() const;

  // The steps of `allocate` and `release`, for a caller whose blocks stand for several.

  /// Adds so many live blocks, or takes them away.
  void hold(const Request& block, int64_t copies);
  /// A block that is now held was asked for on this stream.
  bool draw(const Request& block, Key stream);
  /// A block was freed on this stream.
  void defer(const Request& block, Key stream);
  /// Pools grow to what is held, and to `more` that other threads may hold now.
  void settle(uint64_t more = 0);
  /// What frees of plain blocks still wait for, by stream.
  std::map<Key, uint64_t>& deferred() { return deferred_; }

 private:
  using Total = __int128;
  struct Pool {
    Total live = 0;
    uint64_t reserved = 0;
    std::map<Key, uint64_t> pending;  ///< Only its own stream can use it again.

    uint64_t busy() const;
  };

  Outlook outlook_;
  Total plain_ = 0;
  Total pages_ = 0;  ///< The bytes of the large blocks, rounded up.
  Total small_ = 0;
  Total smallBlocks_ = 0;
  Total mostSmall_ = 0;
  std::map<Key, Pool> pools_;
  std::map<Key, uint64_t> deferred_;
};

}  // namespace vramscope::cards
