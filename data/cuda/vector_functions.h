/* make_int2, make_float4 and their kin. */
#pragma once

#include "vector_types.h"

#define VRAMSCOPE_VECTOR_MAKER(type, parameters, ...)                 \
  static __inline__ __host__ __device__ type make_##type parameters { \
    type made = {__VA_ARGS__};                                        \
    return made;                                                      \
  }
#define VRAMSCOPE_VECTOR_MAKERS(name, T)                    \
  VRAMSCOPE_VECTOR_MAKER(name##1, (T x), x)                 \
  VRAMSCOPE_VECTOR_MAKER(name##2, (T x, T y), x, y)         \
  VRAMSCOPE_VECTOR_MAKER(name##3, (T x, T y, T z), x, y, z) \
  VRAMSCOPE_VECTOR_MAKER(name##4, (T x, T y, T z, T w), x, y, z, w)
VRAMSCOPE_VECTOR_FAMILIES(VRAMSCOPE_VECTOR_MAKERS)
