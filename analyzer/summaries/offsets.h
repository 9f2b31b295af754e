#pragma once

#include <cstdint>

namespace vramscope {

/// What a write puts into memory. Among several elements, it changes only those of its own sort.
enum class Content : uint8_t { Integer, Real, Numbers, Pointer, Anything };

inline constexpr int64_t kPointerBytes = 8;

/// The byte offsets that a pointer may have within an object: `first + k * stride`, for `count`
/// values of k from 0. The stride keeps the members of an array's elements apart.
struct Offsets {
  /// A count for any k, negative too, that stays within the array which `first` lies in.
  static constexpr int64_t kInArray = 0;
  /// A count for any k at all.
  static constexpr int64_t kAnywhere = -1;

  int64_t first = 0;
  int64_t stride = 0;
  int64_t count = 1;

  static Offsets every(int64_t stride, int64_t count = kInArray);
  static Offsets any() { return {0, 1, kAnywhere}; }

  bool isExact() const { return count == 1; }
  bool isBounded() const { return count > 0; }
  /// Only of a bounded set.
  int64_t last() const { return first + ((count - 1) * stride); }

  Offsets operator+(Offsets other) const;
  /// A set with both. It has no bounds, so a chain of joins soon ends.
  Offsets join(Offsets other) const;
  /// False is always safe.
  bool includes(Offsets other) const;
  /// Whether `bytes` bytes at one of these may share a byte with `otherBytes` at one of `other`.
  bool overlaps(int64_t bytes, Offsets other, int64_t otherBytes) const;

  auto operator<=>(const Offsets&) const = default;
};

}  // namespace vramscope
