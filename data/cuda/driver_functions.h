/* Makers of the runtime API's small structs. */
#pragma once

#include "driver_types.h"

static __inline__ struct cudaExtent make_cudaExtent(size_t width, size_t height, size_t depth) {
  struct cudaExtent extent = {width, height, depth};
  return extent;
}

static __inline__ struct cudaPos make_cudaPos(size_t x, size_t y, size_t z) {
  struct cudaPos position = {x, y, z};
  return position;
}

static __inline__ struct cudaPitchedPtr make_cudaPitchedPtr(void* memory, size_t pitch,
                                                            size_t width, size_t height) {
  struct cudaPitchedPtr pitched = {memory, pitch, width, height};
  return pitched;
}
