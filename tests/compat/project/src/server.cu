#include <mutex>
#include <thread>

#include "buffer.h"

static std::mutex gpu_mutex;
static void* staging;
void plugin(size_t rows);

void start() { cudaMallocHost(&staging, 4096); }

void serve(size_t rows, bool wide, const float* host, cudaStream_t stream) {
  std::unique_lock<std::mutex> gpu_lock(gpu_mutex, std::defer_lock);
  if (wide) gpu_lock.lock();
  static Buffer table(256);
  const size_t cells = rows * 16;
  Buffer input(cells * (wide ? 8 : 4));
  std::thread([&] { cudaMemcpy(input.data, host, cells, cudaMemcpyHostToDevice); }).join();
  for (size_t i = 1; i <= 2; ++i) {
    void* slice;
    // vramscope: allow(alloc-in-loop) there are only two
    if (cudaMallocAsync(&slice, i * rows, stream) != cudaSuccess) {
      cudaDeviceSynchronize();
      return;
    }
    cudaFreeAsync(slice, stream);
  }
#ifdef SPARE
  cudaMalloc(&spare, 64);
#endif
}

void report(size_t lines, size_t page) {
  void *text, *pages = nullptr;
  cudaMalloc(&text, lines);
  if (lines > 8) cudaMallocHost(&pages, page > 64 ? 8192 : 4096);
  cudaFreeHost(pages);
  std::lock_guard<std::mutex> gpu_lock(gpu_mutex);
  plugin(lines);
}

void retired(void** out) { cudaMalloc(out, 32); }
