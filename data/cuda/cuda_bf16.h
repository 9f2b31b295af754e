#pragma once

#include "cuda_fp16.h"

VRAMSCOPE_SMALL_FLOAT(__nv_bfloat16, __nv_bfloat162)
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;

__host__ __device__ __nv_bfloat16 __float2bfloat16(float value);
__host__ __device__ __nv_bfloat16 __float2bfloat16_rn(float value);
__host__ __device__ __nv_bfloat16 __double2bfloat16(double value);
__host__ __device__ float __bfloat162float(__nv_bfloat16 value);
__host__ __device__ __nv_bfloat162 __floats2bfloat162_rn(float low, float high);
__host__ __device__ float2 __bfloat1622float2(__nv_bfloat162 pair);
