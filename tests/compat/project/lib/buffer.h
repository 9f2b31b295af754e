#pragma once
#include <cuda_runtime.h>

struct Buffer {
  explicit Buffer(size_t bytes) { cudaMalloc(&data, bytes); }
  ~Buffer() { cudaFree(data); }
  void* data = nullptr;
};
