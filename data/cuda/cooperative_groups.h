/* The types that signatures name. Device functions' bodies are not read, so little else counts. */
#pragma once

#include <cuda_runtime.h>

namespace cooperative_groups {

class thread_group {
 public:
  __device__ void sync() const;
  __device__ unsigned size() const;
  __device__ unsigned num_threads() const;
  __device__ unsigned thread_rank() const;
};

class thread_block : public thread_group {};
class grid_group : public thread_group {};
class cluster_group : public thread_group {};
class coalesced_group : public thread_group {};
template <unsigned Size, class Parent = void>
class thread_block_tile : public thread_group {};

__device__ thread_block this_thread_block();
__device__ grid_group this_grid();
__device__ coalesced_group coalesced_threads();
__device__ void sync(const thread_group& group);
template <unsigned Size, class Parent>
__device__ thread_block_tile<Size, Parent> tiled_partition(const Parent& parent);

}  // namespace cooperative_groups
