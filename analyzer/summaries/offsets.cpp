#include "analyzer/summaries/offsets.h"

#include <algorithm>
#include <numeric>

namespace vramscope {
namespace {

/// No object is larger, so a longer range needs no bounds, and sums of offsets cannot overflow.
constexpr int64_t kLargestObject = int64_t{1} << 48;

int64_t modulo(int64_t value, int64_t stride) { return ((value % stride) + stride) % stride; }

}  // namespace

Offsets Offsets::every(int64_t stride, int64_t count) {
  if (stride == 0 || count == 1) return {};
  stride = std::abs(stride);
  return {0, stride, count > kLargestObject / stride ? kInArray : count};
}

Offsets Offsets::operator+(Offsets other) const {
  const int64_t common = std::gcd(stride, other.stride);
  const int64_t start = first + other.first;
  if (std::abs(start) > kLargestObject) return any();
  if (!isBounded() || !other.isBounded()) return {start, common, std::min(count, other.count)};
  if (common == 0) return {start};
  Offsets sum = every(common, ((last() + other.last() - start) / common) + 1);
  sum.first = start;
  return sum;
}

Offsets Offsets::join(Offsets other) const {
  if (includes(other)) return *this;
  const int64_t common = std::gcd(std::gcd(stride, other.stride), first - other.first);
  return {modulo(first, common), common, kAnywhere};
}

bool Offsets::includes(Offsets other) const {
  if (isExact()) return *this == other;
  if (other.stride % stride != 0 || (other.first - first) % stride != 0) return false;
  if (count == kAnywhere) return true;
  if (count == kInArray) return other.first == first && other.count != kAnywhere;
  return other.isBounded() && first <= other.first && other.last() <= last();
}

bool Offsets::overlaps(int64_t bytes, Offsets other, int64_t otherBytes) const {
  if (isBounded() && other.isBounded() &&
      (last() + bytes <= other.first || other.last() + otherBytes <= first))
    return false;
  const int64_t common = std::gcd(stride, other.stride);
  if (common == 0) return true;
  const int64_t apart = modulo(other.first - first, common);
  return apart < bytes || common - apart < otherBytes;
}

}  // namespace vramscope
