// What nvcc gives every .cu file before its first line, as far as host code can see it. device.h
// has what only kernels need.
#pragma once
#pragma clang system_header

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <climits>
#include <cmath>
#include <cstdlib>
#include <new>

// The toolkit's device libraries only compile with nvcc; their include guards keep them out.
#define __COMMON_FUNCTIONS_H__
#define __DEVICE_FUNCTIONS_H__
#define __DEVICE_LAUNCH_PARAMETERS_H__
#define __CUDACC__ 1
#include <cuda_runtime.h>

#include <assert.h>

#include "older.h"

// Clang drops the toolkit's attribute, and the variable would then seem out of any kernel's reach.
#undef __managed__
#define __managed__ __attribute__((device))

#define __CUDACC_VER_MAJOR__ (CUDART_VERSION / 1000)
#define __CUDACC_VER_MINOR__ (CUDART_VERSION % 1000 / 10)
#define __CUDACC_VER_BUILD__ 0
#define __NVCC__ 1

extern "C" unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared = 0,
                                                cudaStream_t stream = 0);
extern "C" cudaError_t cudaConfigureCall(dim3 grid, dim3 block, size_t shared = 0,
                                         cudaStream_t stream = 0);

extern const __device__ uint3 threadIdx, blockIdx;
extern const __device__ dim3 blockDim, gridDim;
extern const __device__ int warpSize;
extern "C" __device__ void* malloc(size_t) noexcept;
extern "C" __device__ void free(void*) noexcept;

#define VRAMSCOPE_MIN_MAX(Result, A, B)                             \
  __host__ __device__ inline Result min(const A a, const B b) {     \
    return static_cast<Result>(b) < static_cast<Result>(a) ? b : a; \
  }                                                                 \
  __host__ __device__ inline Result max(const A a, const B b) {     \
    return static_cast<Result>(a) < static_cast<Result>(b) ? b : a; \
  }
#define VRAMSCOPE_MIN_MAX_PAIR(Narrow, Wide) \
  VRAMSCOPE_MIN_MAX(Narrow, Narrow, Narrow)  \
  VRAMSCOPE_MIN_MAX(Wide, Wide, Wide)        \
  VRAMSCOPE_MIN_MAX(Wide, Narrow, Wide)      \
  VRAMSCOPE_MIN_MAX(Wide, Wide, Narrow)
VRAMSCOPE_MIN_MAX_PAIR(int, unsigned)
VRAMSCOPE_MIN_MAX_PAIR(long, unsigned long)
VRAMSCOPE_MIN_MAX_PAIR(long long, unsigned long long)
VRAMSCOPE_MIN_MAX_PAIR(float, double)
#undef VRAMSCOPE_MIN_MAX_PAIR
#undef VRAMSCOPE_MIN_MAX

#define VRAMSCOPE_ALIAS(name, choose, T) \
  __host__ __device__ inline T name(T a, T b) { return choose(a, b); }
VRAMSCOPE_ALIAS(umin, min, unsigned)
VRAMSCOPE_ALIAS(umax, max, unsigned)
VRAMSCOPE_ALIAS(llmin, min, long long)
VRAMSCOPE_ALIAS(llmax, max, long long)
VRAMSCOPE_ALIAS(ullmin, min, unsigned long long)
VRAMSCOPE_ALIAS(ullmax, max, unsigned long long)
#undef VRAMSCOPE_ALIAS

#define VRAMSCOPE_MATH(name)               \
  extern "C" double name(double) noexcept; \
  extern "C" float name##f(float) noexcept;
VRAMSCOPE_MATH(rsqrt)
VRAMSCOPE_MATH(rcbrt)
VRAMSCOPE_MATH(sinpi)
VRAMSCOPE_MATH(cospi)
VRAMSCOPE_MATH(erfinv)
VRAMSCOPE_MATH(erfcinv)
VRAMSCOPE_MATH(erfcx)
VRAMSCOPE_MATH(normcdf)
VRAMSCOPE_MATH(normcdfinv)
#undef VRAMSCOPE_MATH

// GCC and nvcc fold these in constant expressions, and Clang does not. The attribute prefers them
// to the library's templates; a program's own overloads still come first.
#if __cplusplus >= 201402L
namespace std {
template <class T, char (*)[__is_integral(T) ? 1 : -1] = nullptr>
constexpr double log2(T x) __attribute__((enable_if(true, ""))) {
  return x > 0 && (x & (x - 1)) == 0 ? __builtin_ctzll(x) : __builtin_log2(x);
}
template <class T, class U, char (*)[__is_integral(T) && __is_integral(U) ? 1 : -1] = nullptr>
constexpr double pow(T x, U y) __attribute__((enable_if(true, ""))) {
  const bool exact = y >= 0 && (x == 2 ? y < 64 : x > 0 && x <= 16 && y <= 13);
  if (!exact) return __builtin_pow(x, y);
  double power = 1;
  for (; y > 0; --y) power *= x;
  return power;
}
}  // namespace std
using std::log2;
using std::pow;
#endif
