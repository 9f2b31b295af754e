#pragma once

// What the probes share: the driver's figure for the card, and a clock.

#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

constexpr size_t kMiB = size_t{1} << 20;

inline double usedMiB() {
  size_t free = 0, total = 0;
  cudaMemGetInfo(&free, &total);
  return static_cast<double>(total - free) / kMiB;
}

/// Prints what the card holds after `action` beyond what it held before.
template <class Action>
void growth(const char* what, Action action) {
  const double before = usedMiB();
  action();
  const cudaError_t status = cudaDeviceSynchronize();
  std::printf("%-44s %+10.2f MiB%s\n", what, usedMiB() - before, status ? " FAILED" : "");
}

template <class Action>
double seconds(Action action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

inline void* take(size_t bytes) {
  void* pointer = nullptr;
  cudaMalloc(&pointer, bytes);
  return pointer;
}
