/* CUDA's function and variable qualifiers, as Clang attributes. */
#pragma once

#ifdef __CUDACC__
#define VRAMSCOPE_CUDA_ATTRIBUTE(...) __attribute__((__VA_ARGS__))
#else
#define VRAMSCOPE_CUDA_ATTRIBUTE(...)
#endif

#undef __host__
#undef __device__
#undef __global__
#undef __shared__
#undef __constant__
#undef __managed__
#undef __forceinline__
#undef __align__
#define __host__ VRAMSCOPE_CUDA_ATTRIBUTE(host)
#define __device__ VRAMSCOPE_CUDA_ATTRIBUTE(device)
#define __global__ VRAMSCOPE_CUDA_ATTRIBUTE(global)
#define __shared__ VRAMSCOPE_CUDA_ATTRIBUTE(shared)
#define __constant__ VRAMSCOPE_CUDA_ATTRIBUTE(constant)
/* Clang takes `managed` in HIP only. */
#define __managed__ VRAMSCOPE_CUDA_ATTRIBUTE(device)
#define __launch_bounds__(...) VRAMSCOPE_CUDA_ATTRIBUTE(launch_bounds(__VA_ARGS__))
#define __grid_constant__
#define __cluster_dims__(...)
#define __maxnreg__(count)
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)

#define CUDARTAPI
#define CUDART_CB

#ifdef __cplusplus
#define VRAMSCOPE_BEGIN_C extern "C" {
#define VRAMSCOPE_END_C }
#define VRAMSCOPE_DEFAULT(value) = value
#else
#define VRAMSCOPE_BEGIN_C
#define VRAMSCOPE_END_C
#define VRAMSCOPE_DEFAULT(value)
#endif
