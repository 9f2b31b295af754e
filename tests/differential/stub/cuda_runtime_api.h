#pragma once

// The CUDA runtime of a native run: it hands out numbers for pointers, and keeps the books.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

namespace stub {

constexpr int kMaxSites = 1 << 14;

struct Site {
  size_t count, bytes, locked;
};

inline Site sites[kMaxSites], earlier[kMaxSites];
inline int site;  ///< The line of its program that allocates next.
inline int locks;
inline size_t* sizes;  ///< By pointer; 0 once freed.
inline size_t blocks, capacity, live, peak;

/// Stands beside the guard of the program's lock.
struct Held {
  Held() { ++locks; }
  ~Held() { --locks; }
};

inline void require(bool truth, const char* fault) {
  if (truth) return;
  fprintf(stderr, "the generated program %s\n", fault);
  _Exit(1);
}

using Entry = int (*)(size_t, size_t, size_t, size_t, size_t);

/// Calls an entry twice. Prints for each call the program's number, the peak, whether the call has
/// changed anything, and four numbers for each site that allocated.
inline void measure(int program, Entry entry, int lines, const size_t* inputs) {
  require(lines <= kMaxSites, "is too long");
  blocks = live = 0;
  for (int call = 0; call < 2; ++call) {
    const size_t found = peak = live;
    memcpy(earlier, sites, lines * sizeof(Site));
    memset(sites, 0, lines * sizeof(Site));
    entry(inputs[0], inputs[1], inputs[2], inputs[3], inputs[4]);
    printf("%d %zu %d", program, peak,
           live != found || memcmp(earlier, sites, lines * sizeof(Site)) != 0);
    for (int i = 0; i < lines; ++i)
      if (sites[i].count != 0)
        printf(" %d %zu %zu %zu", i, sites[i].count, sites[i].bytes, sites[i].locked);
    printf("\n");
  }
}

}  // namespace stub

inline int cudaMalloc(void** pointer, size_t bytes) {
  using namespace stub;
  require(bytes != 0, "allocates nothing");
  if (++blocks >= capacity) {
    capacity = 2 * blocks;
    sizes = static_cast<size_t*>(realloc(sizes, capacity * sizeof(size_t)));
  }
  sizes[blocks] = bytes;
  *pointer = reinterpret_cast<void*>(blocks);
  require(!__builtin_add_overflow(live, bytes, &live) &&
              !__builtin_add_overflow(sites[site].bytes, bytes, &sites[site].bytes),
          "allocates more than can be counted");
  if (live > peak) peak = live;
  ++sites[site].count;
  if (locks != 0) ++sites[site].locked;
  return 0;
}

inline int cudaFree(void* pointer) {
  using namespace stub;
  const auto block = reinterpret_cast<size_t>(pointer);
  if (block == 0) return 0;
  require(block <= blocks && sizes[block] != 0, "frees what it does not own");
  live -= sizes[block];
  sizes[block] = 0;
  return 0;
}

inline int cudaDeviceSynchronize() { return 0; }
