#!/usr/bin/env bash
# generate.sh FOLDER UNITS: writes a CUDA project whose size is proportional to UNITS.
set -euo pipefail
folder=$1
units=$2
stages=20 # In each unit.

mkdir -p "$folder"
cat > "$folder/buffer.cuh" << 'END'
#pragma once
#include <cuda_runtime.h>

#include <mutex>

extern std::mutex gpu_mutex;

template <class T>
struct Buffer {
  explicit Buffer(size_t count) { cudaMalloc(&data, count * sizeof(T)); }
  Buffer(const Buffer&) = delete;
  ~Buffer() { cudaFree(data); }
  T* data = nullptr;
};
END

write_unit() {
  local unit=$1 stage
  echo '#include "buffer.cuh"'
  for ((stage = 1; stage <= stages; ++stage)); do
    cat << END
__global__ void kernel_${unit}_$stage(float* data) { data[threadIdx.x] += $stage; }
static void stage_$stage(float* host, size_t n) {
  Buffer<float> buffer(n * $stage + $unit);
  cudaMemcpy(buffer.data, host, n * sizeof(float), cudaMemcpyHostToDevice);
  for (int pass = 0; pass < 4; ++pass) kernel_${unit}_$stage<<<1, 32>>>(buffer.data);
  cudaDeviceSynchronize();
}
END
  done
  echo "void unit_$unit(float* host, size_t n) {"
  echo '  std::lock_guard<std::mutex> gpu_lock(gpu_mutex);'
  for ((stage = 1; stage <= stages; ++stage)); do echo "  stage_$stage(host, n);"; done
  echo '}'
}

for ((unit = 1; unit <= units; ++unit)); do write_unit "$unit" > "$folder/unit_$unit.cu"; done
{
  echo '#include "buffer.cuh"'
  echo 'std::mutex gpu_mutex;'
  for ((unit = 1; unit <= units; ++unit)); do echo "void unit_$unit(float* host, size_t n);"; done
  echo 'void serve(float* host, size_t n) {'
  for ((unit = 1; unit <= units; ++unit)); do echo "  unit_$unit(host, n);"; done
  echo '}'
} > "$folder/serve.cu"
