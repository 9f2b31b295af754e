// What the driver holds beyond the requested bytes: the figures of data/footprint.toml.

#include <cstdint>
#include <string>

#include "probe.h"

__device__ char table[100 << 20];

__global__ void touch(char* data, size_t bytes) {
  for (size_t i = threadIdx.x; i < bytes; i += blockDim.x * 4096) data[i] = 1;
}

__global__ void useTable() { table[threadIdx.x] = 1; }

template <int kBytes>
__global__ void useStack(int at) {
  volatile char frame[kBytes];
  frame[at] = 1;
  frame[at + 1] = frame[at + 2];
}

__global__ void useHeap() { free(malloc(16)); }
__global__ void print() { printf("%s", ""); }

static void rounding() {
  for (const size_t bytes : {size_t{4}, size_t{100'000}, size_t{600'000}, kMiB, kMiB + 1,
                             2 * kMiB + 1, 3 * kMiB, 5 * kMiB + 1, 33 * kMiB, 1025 * kMiB}) {
    std::vector<void*> blocks;
    growth(("20 blocks of " + std::to_string(bytes)).c_str(), [&] {
      for (int i = 0; i < 20; ++i) blocks.push_back(take(bytes));
    });
    for (void* block : blocks) cudaFree(block);
  }
}

static void pools() {
  cudaStream_t first, second;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  void *a, *b, *c;
  for (const size_t bytes : {size_t{4}, 33 * kMiB, 1000 * kMiB}) {
    growth(("pool: " + std::to_string(bytes)).c_str(), [&] { cudaMallocAsync(&a, bytes, first); });
    growth("  one more", [&] { cudaMallocAsync(&b, bytes, first); });
    growth("  freed", [&] { cudaFreeAsync(a, first), cudaFreeAsync(b, first); });
  }
  cudaMemPool_t pool;
  cudaDeviceGetDefaultMemPool(&pool, 0);
  uint64_t threshold = UINT64_MAX;
  cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold);
  growth("keeping pool: 3 of 1000 MiB", [&] {
    for (void** one : {&a, &b, &c}) cudaMallocAsync(one, 1000 * kMiB, first);
  });
  growth("  outer two freed", [&] { cudaFreeAsync(a, first), cudaFreeAsync(c, first); });
  growth("  1900 MiB on another stream", [&] { cudaMallocAsync(&a, 1900 * kMiB, second); });
  growth("  all freed", [&] { cudaFreeAsync(a, first), cudaFreeAsync(b, first); });
  growth("  5000 MiB", [&] { cudaMallocAsync(&a, 5000 * kMiB, second), cudaFreeAsync(a, second); });
  size_t free = 0, total = 0;
  cudaMemGetInfo(&free, &total);
  a = take(free + 1000 * kMiB);
  std::printf("cudaMalloc of 1000 MiB more than is free: %s\n", a ? "succeeds" : "fails");
  cudaGetLastError();
  cudaFree(a);
  cudaMemPoolTrimTo(pool, 0);
}

int main() {
  cudaFree(nullptr);
  std::printf("%-44s %10.2f MiB\n", "context", usedMiB());
  rounding();
  growth("first kernel, 100 MiB of variables", [] { touch<<<1, 1>>>(nullptr, 0); });
  growth("use of the variables", [] { useTable<<<1, 1>>>(); });
  growth("100 streams", [] {
    for (int i = 0; i < 100; ++i) {
      cudaStream_t stream;
      cudaStreamCreate(&stream);
      touch<<<1, 1, 0, stream>>>(nullptr, 0);
    }
  });
  growth("1000 events", [] {
    for (int i = 0; i < 1000; ++i) {
      cudaEvent_t event;
      cudaEventCreate(&event);
      cudaEventRecord(event);
    }
  });
  for (const size_t bytes : {kMiB, 100 * kMiB}) {
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    void* block = nullptr;
    cudaStreamCreate(&stream);
    growth(("a graph that allocates and frees " + std::to_string(bytes)).c_str(), [&] {
      cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
      cudaMallocAsync(&block, bytes, stream);
      cudaFreeAsync(block, stream);
      cudaStreamEndCapture(stream, &graph);
      cudaGraphInstantiate(&executable, graph);
      cudaGraphLaunch(executable, stream);
    });
  }
  pools();
  char* data = nullptr;
  growth("1 GiB managed", [&] { cudaMallocManaged(&data, 1024 * kMiB); });
  growth("  touched by a kernel", [&] { touch<<<1, 256>>>(data, 1024 * kMiB); });
  growth("  freed", [&] { cudaFree(data); });
  growth("4 GiB pinned", [&] { cudaMallocHost(&data, 4096 * kMiB); });
  growth("printf in a kernel", [] { print<<<1, 1>>>(); });
  growth("malloc in a kernel", [] { useHeap<<<1, 1>>>(); });
  growth("a frame of 1000 bytes", [] { useStack<1000><<<1, 1>>>(0); });
  growth("a frame of 4096 bytes", [] { useStack<4096><<<1, 1>>>(0); });
  growth("a stack limit of 8192 bytes", [] { cudaDeviceSetLimit(cudaLimitStackSize, 8192); });
}
