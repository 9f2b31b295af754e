// How long the host waits in each call, in microseconds: the figures of data/costs.toml.

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <functional>

#include "probe.h"

constexpr size_t kSizes[] = {4096, 2 * kMiB, 32 * kMiB, 256 * kMiB, 1024 * kMiB, 4096 * kMiB};

__global__ void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) continue;
}

// A program's calls have work between them. Back to back, each would take less.
static void otherWork() {
  static std::vector<char> other(64 * kMiB);
  spin<<<1, 1>>>(20'000'000);
  std::memset(other.data(), other[0] + 1, other.size());
  cudaStreamSynchronize(nullptr);
}

static void row(const char* first, const char* second, size_t largest,
                const std::function<void(size_t)>& make, const std::function<void(size_t)>& undo,
                void** used = nullptr) {
  for (const size_t bytes : kSizes) {
    if (bytes > largest) break;
    std::vector<double> made, undone;
    for (int round = 0; round < (bytes < 1024 * kMiB || largest > 1024 * kMiB ? 11 : 3); ++round) {
      otherWork();
      made.push_back(seconds([&] { make(bytes); }));
      if (used != nullptr) cudaMemset(*used, 1, bytes), cudaDeviceSynchronize();
      otherWork();
      undone.push_back(seconds([&] { undo(bytes); }));
    }
    std::printf("%12zu  %-22s %12.1f  %-22s %12.1f\n", bytes, first, 1e6 * median(made), second,
                1e6 * median(undone));
  }
}

int main() {
  constexpr size_t kLarge = 4096 * kMiB, kMedium = 1024 * kMiB;
  void* device = take(kMedium);
  take(4096);  // Keeps the page of the small blocks.
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  void* p = nullptr;
  row("cudaMalloc", "cudaFree", kLarge, [&](size_t n) { p = take(n); },
      [&](size_t) { cudaFree(p); }, &p);
  p = take(kMedium);
  spin<<<1, 1, 0, stream>>>(100'000'000);
  std::printf("cudaFree behind a kernel of 10^8 cycles: %.1f\n",
              1e6 * seconds([&] { cudaFree(p); }));
  row("cudaMallocManaged", "cudaFree", kMedium, [&](size_t n) { cudaMallocManaged(&p, n); },
      [&](size_t) { cudaFree(p); });
  const auto fromPool = [&](size_t n) { cudaMallocAsync(&p, n, stream); };
  const auto toPool = [&](size_t) { cudaFreeAsync(p, stream), cudaStreamSynchronize(stream); };
  row("pool miss", "free and trim", kLarge, fromPool, toPool, &p);
  cudaMemPool_t pool;
  cudaDeviceGetDefaultMemPool(&pool, 0);
  uint64_t threshold = UINT64_MAX;
  cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold);
  row("pool hit", "free to the pool", kLarge, fromPool, [&](size_t) { cudaFreeAsync(p, stream); }, &p);
  row("cudaHostAlloc", "cudaFreeHost", kMedium, [&](size_t n) { cudaHostAlloc(&p, n, 0); },
      [&](size_t) { cudaFreeHost(p); });
  void* host = std::memset(std::malloc(4 * kMedium), 1, 4 * kMedium);
  row("cudaHostRegister", "cudaHostUnregister", kMedium,
      [&](size_t n) { cudaHostRegister(host, n, 0); }, [&](size_t) { cudaHostUnregister(host); });
  const auto copy = [&](void* to, void* from) {
    return [=](size_t n) {
      cudaMemcpyAsync(to, from, n, cudaMemcpyDefault, stream);
      cudaStreamSynchronize(stream);
    };
  };
  row("pageable upload", "pageable download", kMedium, copy(device, host), copy(host, device));
  cudaHostAlloc(&p, kMedium, 0);
  row("pinned upload", "pinned download", kMedium, copy(device, p), copy(p, device));
  row("copy on the card", "idle sync", kMedium, copy(device, take(kMedium)),
      [&](size_t) { cudaStreamSynchronize(stream); });
}
