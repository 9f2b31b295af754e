#pragma once

#include "cuda_bf16.h"

#ifdef __cplusplus
#define VRAMSCOPE_BYTE_FLOAT(name)                       \
  struct name {                                          \
    name() = default;                                    \
    __host__ __device__ explicit name(double value);     \
    __host__ __device__ explicit operator float() const; \
    unsigned char __x;                                   \
  };
VRAMSCOPE_BYTE_FLOAT(__nv_fp8_e4m3)
VRAMSCOPE_BYTE_FLOAT(__nv_fp8_e5m2)
#endif
