/* The 16-bit floating-point types, which differ only in name as far as host code can tell. */
#pragma once

#include "../vector_types.h"

#ifdef __cplusplus
#define VRAMSCOPE_SMALL_FLOAT(one, pair)            \
  struct __align__(2) one {                         \
    one() = default;                                \
    __host__ __device__ one(double value);          \
    __host__ __device__ operator float() const;     \
    __host__ __device__ one& operator+=(one other); \
    __host__ __device__ one& operator-=(one other); \
    __host__ __device__ one& operator*=(one other); \
    __host__ __device__ one& operator/=(one other); \
    unsigned short bits;                            \
  };                                                \
  struct __align__(4) pair {                        \
    one x, y;                                       \
  };
#else
#define VRAMSCOPE_SMALL_FLOAT(one, pair) \
  typedef struct {                       \
    unsigned short bits;                 \
  } one;                                 \
  typedef struct __align__(4) {          \
    one x, y;                            \
  } pair;
#endif
