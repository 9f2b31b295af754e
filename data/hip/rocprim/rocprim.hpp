// rocPRIM's algorithms on a whole card. Like CUB's, they work in the caller's scratch memory.
#pragma once

#include <hip/hip_runtime_api.h>

namespace rocprim {

template <class T>
class double_buffer {
 public:
  double_buffer(T* current, T* alternate) : buffers_{current, alternate} {}
  T* current() const;
  T* alternate() const;
  void swap();

 private:
  T* buffers_[2];
};

template <class T = void> struct plus {};
template <class T = void> struct maximum {};
template <class T = void> struct minimum {};
template <class T = void> struct less {};
template <class T = void> struct equal_to {};

#define VRAMSCOPE_ALGORITHM(name) \
  template <class... Arguments>   \
  hipError_t name(void* scratch, size_t& scratch_bytes, Arguments&&... arguments);

VRAMSCOPE_ALGORITHM(exclusive_scan)
VRAMSCOPE_ALGORITHM(inclusive_scan)
VRAMSCOPE_ALGORITHM(merge_sort)
VRAMSCOPE_ALGORITHM(radix_sort_keys)
VRAMSCOPE_ALGORITHM(radix_sort_keys_desc)
VRAMSCOPE_ALGORITHM(radix_sort_pairs)
VRAMSCOPE_ALGORITHM(radix_sort_pairs_desc)
VRAMSCOPE_ALGORITHM(reduce)
VRAMSCOPE_ALGORITHM(reduce_by_key)
VRAMSCOPE_ALGORITHM(run_length_encode)
VRAMSCOPE_ALGORITHM(select)
VRAMSCOPE_ALGORITHM(unique)

#undef VRAMSCOPE_ALGORITHM

}  // namespace rocprim
