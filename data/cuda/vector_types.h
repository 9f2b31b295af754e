/* Short vectors and dim3, with the sizes and alignments that CUDA gives them. */
#pragma once

#include "host_defines.h"

/* Applies `apply(name, element)` to every family of vectors. */
#define VRAMSCOPE_VECTOR_FAMILIES(apply)                                                    \
  apply(char, signed char) apply(uchar, unsigned char) apply(short, short)                  \
      apply(ushort, unsigned short) apply(int, int) apply(uint, unsigned) apply(long, long) \
          apply(ulong, unsigned long) apply(longlong, long long)                            \
              apply(ulonglong, unsigned long long) apply(float, float) apply(double, double)

#define VRAMSCOPE_VECTOR_TYPES(name, T)                                                  \
  typedef struct name##1 { T x; }                                                        \
  name##1;                                                                               \
  typedef struct __align__(2 * sizeof(T)) name##2 { T x, y; }                            \
  name##2;                                                                               \
  typedef struct name##3 { T x, y, z; }                                                  \
  name##3;                                                                               \
  typedef struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; } \
  name##4;
VRAMSCOPE_VECTOR_FAMILIES(VRAMSCOPE_VECTOR_TYPES)

#define VRAMSCOPE_WIDE_VECTOR_TYPES(name, T)                 \
  typedef struct __align__(16) name##4_16a { T x, y, z, w; } \
  name##4_16a;                                               \
  typedef struct __align__(32) name##4_32a { T x, y, z, w; } \
  name##4_32a;
VRAMSCOPE_WIDE_VECTOR_TYPES(long, long)
VRAMSCOPE_WIDE_VECTOR_TYPES(ulong, unsigned long)
VRAMSCOPE_WIDE_VECTOR_TYPES(longlong, long long)
VRAMSCOPE_WIDE_VECTOR_TYPES(ulonglong, unsigned long long)
VRAMSCOPE_WIDE_VECTOR_TYPES(double, double)

typedef struct dim3 {
  unsigned x, y, z;
#ifdef __cplusplus
  __host__ __device__ constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1)
      : x(width), y(height), z(depth) {}
  __host__ __device__ constexpr dim3(uint3 from) : x(from.x), y(from.y), z(from.z) {}
  __host__ __device__ constexpr operator uint3() const { return uint3{x, y, z}; }
#endif
} dim3;
