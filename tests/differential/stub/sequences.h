#pragma once

// Calls a library's entries in many orders, each in a process of its own.

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <initializer_list>
#include <random>

#include "cuda_runtime_api.h"

#define cudaMalloc(pointer, bytes) (stub::site = __LINE__, cudaMalloc(pointer, bytes))

namespace stub {

using Call = void (*)(bool);

constexpr int kSequences = 60;
constexpr int kCalls = 400;
constexpr int kLines = 256;

struct Found {
  size_t peak;
  bool recurs[kLines];
};

template <class Calls>
void inChild(Calls calls) {
  if (fork() == 0) {
    calls();
    _exit(0);
  }
  int status = 0;
  wait(&status);
  require(status == 0, "fails");
}

/// Prints the highest peak, and the lines that a call still allocates at after many like it.
inline void explore(std::initializer_list<Call> entries) {
  auto* found = static_cast<Found*>(
      mmap(nullptr, sizeof(Found), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  for (int sequence = 0; sequence < kSequences; ++sequence)
    inChild([&] {
      std::mt19937 random(sequence);
      // Runs of one call fill rings and stacks, which single calls in a random order seldom do.
      for (int calls = 0; calls < kCalls;) {
        const Call entry = entries.begin()[random() % entries.size()];
        const bool big = random() % 2 != 0;
        for (auto run = random() % 2 != 0 ? 1 : 1 + random() % 10; run > 0; --run, ++calls)
          entry(big);
      }
      found->peak = std::max(found->peak, peak);
    });
  for (const Call entry : entries)
    for (const bool big : {false, true})
      inChild([&] {
        for (int calls = 0; calls < kCalls; ++calls) {
          if (calls == kCalls / 2) memset(sites, 0, kLines * sizeof(Site));
          entry(big);
        }
        for (int line = 0; line < kLines; ++line) found->recurs[line] |= sites[line].count != 0;
        found->peak = std::max(found->peak, peak);
      });
  printf("%zu", found->peak);
  for (int line = 0; line < kLines; ++line)
    if (found->recurs[line]) printf(" %d", line);
  printf("\n");
  fflush(stdout);
}

}  // namespace stub
