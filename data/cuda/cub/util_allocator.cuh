/* CUB's caching allocator as it behaves on one thread, in a form that can be interpreted. It is read
   in place of the toolkit's header. A request is rounded up to a power of `bin_growth`; a freed
   block of such a size is kept for the next request, while the kept ones fit `max_cached_bytes`. */
#pragma once

#include <cuda_runtime.h>

#include <map>
#include <mutex>
#include <set>
#include <vector>

#if __has_include(<cub/util_debug.cuh>)
#include <cub/config.cuh>
#include <cub/util_debug.cuh>
#endif

namespace cub {

struct CachingDeviceAllocator {
  static constexpr unsigned INVALID_BIN = ~0U;
  static constexpr size_t INVALID_SIZE = ~size_t{0};
  static constexpr int INVALID_DEVICE_ORDINAL = -1;

  CachingDeviceAllocator(unsigned growth, unsigned least_bin = 1, unsigned most_bin = INVALID_BIN,
                         size_t most_cached = INVALID_SIZE, bool skip_cleanup = false)
      : bin_growth(growth),
        min_bin_bytes(Power(growth, least_bin)),
        max_bin_bytes(most_bin == INVALID_BIN ? INVALID_SIZE : Power(growth, most_bin)),
        max_cached_bytes(most_cached),
        skip_cleanup(skip_cleanup) {}
  CachingDeviceAllocator(bool skip_cleanup = false, bool = false)
      : CachingDeviceAllocator(8, 3, 7, (size_t{6} << 20) - 1, skip_cleanup) {}
  ~CachingDeviceAllocator() {
    if (!skip_cleanup) FreeAllCached();
  }

  cudaError_t SetMaxCachedBytes(size_t bytes) {
    max_cached_bytes = bytes;
    return cudaSuccess;
  }

  cudaError_t DeviceAllocate(void** d_ptr, size_t bytes, cudaStream_t stream = 0) {
    return DeviceAllocate(INVALID_DEVICE_ORDINAL, d_ptr, bytes, stream);
  }
  cudaError_t DeviceAllocate(int device, void** d_ptr, size_t bytes, cudaStream_t stream = 0) {
    int current = 0;
    cudaGetDevice(&current);
    if (device == INVALID_DEVICE_ORDINAL) device = current;
    const bool binned = bytes <= max_bin_bytes;
    const size_t size = binned ? BinSize(bytes, min_bin_bytes, bin_growth) : bytes;
    if (binned && cached_bytes != 0) {
      for (Block& block : blocks) {
        if (!block.idle || block.bytes != size || block.device != device) continue;
        if (block.stream != stream && cudaStreamQuery(block.stream) != cudaSuccess) continue;
        block.idle = false;
        block.stream = stream;
        cached_bytes -= size;
        *d_ptr = block.memory;
        return cudaSuccess;
      }
    }
    cudaSetDevice(device);
    const cudaError_t status = cudaMalloc(d_ptr, size);
    cudaSetDevice(current);
    if (status == cudaSuccess && binned) blocks.push_back({*d_ptr, size, device, stream, false});
    return status;
  }

  cudaError_t DeviceFree(int, void* d_ptr) { return DeviceFree(d_ptr); }
  cudaError_t DeviceFree(void* d_ptr) {
    for (Block& block : blocks) {
      if (block.memory != d_ptr) continue;
      if (cached_bytes + block.bytes <= max_cached_bytes) {
        block.idle = true;
        cached_bytes += block.bytes;
        return cudaSuccess;
      }
      block.memory = nullptr;
    }
    return cudaFree(d_ptr);
  }

  cudaError_t FreeAllCached() {
    for (Block& block : blocks) {
      if (!block.idle) continue;
      cudaFree(block.memory);
      block.memory = nullptr;
      block.idle = false;
    }
    cached_bytes = 0;
    return cudaSuccess;
  }

  unsigned bin_growth;
  size_t min_bin_bytes;
  size_t max_bin_bytes;
  size_t max_cached_bytes;
  bool skip_cleanup;
  bool debug = false;

 private:
  struct Block {
    void* memory;
    size_t bytes;
    int device;
    cudaStream_t stream;
    bool idle;
  };

  static size_t Power(size_t base, unsigned exponent) {
    size_t power = 1;
    for (unsigned i = 0; i < exponent; ++i) power *= base;
    return power;
  }
  static size_t BinSize(size_t bytes, size_t least, size_t growth) {
    while (least < bytes) least *= growth;
    return least;
  }

  std::vector<Block> blocks;
  size_t cached_bytes = 0;
};

}  // namespace cub
