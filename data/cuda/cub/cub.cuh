/* CUB's most used device-wide algorithms, loosely typed, and its allocator. */
#pragma once

#include "util_allocator.cuh"

namespace cub {

#define VRAMSCOPE_CUB_ALGORITHM(name) \
  template <class... A>               \
  static cudaError_t name(void* d_temp_storage, size_t& temp_storage_bytes, A... arguments);

struct DeviceReduce {
  VRAMSCOPE_CUB_ALGORITHM(Reduce)
  VRAMSCOPE_CUB_ALGORITHM(Sum)
  VRAMSCOPE_CUB_ALGORITHM(Min)
  VRAMSCOPE_CUB_ALGORITHM(Max)
  VRAMSCOPE_CUB_ALGORITHM(ArgMin)
  VRAMSCOPE_CUB_ALGORITHM(ArgMax)
};
struct DeviceScan {
  VRAMSCOPE_CUB_ALGORITHM(ExclusiveSum)
  VRAMSCOPE_CUB_ALGORITHM(ExclusiveScan)
  VRAMSCOPE_CUB_ALGORITHM(InclusiveSum)
  VRAMSCOPE_CUB_ALGORITHM(InclusiveScan)
};
struct DeviceRadixSort {
  VRAMSCOPE_CUB_ALGORITHM(SortKeys)
  VRAMSCOPE_CUB_ALGORITHM(SortKeysDescending)
  VRAMSCOPE_CUB_ALGORITHM(SortPairs)
  VRAMSCOPE_CUB_ALGORITHM(SortPairsDescending)
};

#undef VRAMSCOPE_CUB_ALGORITHM

}  // namespace cub
