// How many buckets libstdc++'s hash tables have, which decides the order of their entries. The
// counts are those that its compiled part was seen to choose.
#include_next <bits/hashtable_policy.h>

#ifndef VRAMSCOPE_RUNTIME_HASHTABLE_H
#define VRAMSCOPE_RUNTIME_HASHTABLE_H

namespace __vramscope {

size_t manyBuckets();

inline size_t bucketsFor(size_t wanted) {
  static const unsigned short counts[] = {
      2,    3,    5,    7,    11,   13,   17,   19,   23,   29,   31,   37,   41,   43,   47,
      53,   59,   61,   67,   71,   73,   79,   83,   89,   97,   103,  109,  113,  127,  137,
      139,  149,  157,  167,  179,  193,  199,  211,  227,  241,  257,  277,  293,  313,  337,
      359,  383,  409,  439,  467,  503,  541,  577,  619,  661,  709,  761,  823,  887,  953,
      1031, 1109, 1193, 1289, 1381, 1493, 1613, 1741, 1879, 2029, 2179, 2357, 2549, 2753, 2971,
      3209, 3469, 3739, 4027, 4349, 4703, 5087, 5503, 5953, 6427, 6949, 7517, 8123, 8783, 9497};
  for (const unsigned short count : counts)
    if (count >= wanted) return count;
  return manyBuckets();
}

}  // namespace __vramscope

namespace std {
namespace __detail {

inline size_t _Prime_rehash_policy::_M_next_bkt(size_t wanted) const {
  if (wanted == 0) return 1;
  const size_t buckets = __vramscope::bucketsFor(wanted);
  _M_next_resize = buckets * double(_M_max_load_factor);
  return buckets;
}

inline pair<bool, size_t> _Prime_rehash_policy::_M_need_rehash(size_t buckets, size_t held,
                                                               size_t added) const {
  const size_t entries = held + added;
  if (entries <= _M_next_resize) return {false, 0};
  // A table that has never grown makes room for eleven at once.
  const double needed =
      (_M_next_resize == 0 && entries < 11 ? 11 : entries) / double(_M_max_load_factor);
  if (needed < buckets) {
    _M_next_resize = buckets * double(_M_max_load_factor);
    return {false, 0};
  }
  return {true, _M_next_bkt(size_t(needed) < 2 * buckets ? 2 * buckets : size_t(needed) + 1)};
}

}  // namespace __detail
}  // namespace std

#endif
