// The hash that libstdc++ takes of strings and of floating-point numbers: MurmurHash64A.
#include_next <bits/hash_bytes.h>

#ifndef VRAMSCOPE_RUNTIME_HASH_BYTES_H
#define VRAMSCOPE_RUNTIME_HASH_BYTES_H

namespace std {

inline size_t _Hash_bytes(const void* bytes, size_t length, size_t seed) {
  const size_t factor = 0xc6a4a7935bd1e995UL;
  size_t hash = seed ^ length * factor;
  for (size_t start = 0; start < length; start += 8) {
    size_t word = 0;
    for (size_t i = 0; i < 8 && start + i < length; ++i)
      word |= size_t(static_cast<const unsigned char*>(bytes)[start + i]) << 8 * i;
    if (start + 8 <= length) word = (word * factor ^ word * factor >> 47) * factor;
    hash = (hash ^ word) * factor;
  }
  hash = (hash ^ hash >> 47) * factor;
  return hash ^ hash >> 47;
}

}  // namespace std

#endif
