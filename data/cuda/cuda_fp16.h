#pragma once

#include "detail/small_float.h"

VRAMSCOPE_SMALL_FLOAT(__half, __half2)
typedef __half half;
typedef __half2 half2;

__host__ __device__ __half __float2half(float value);
__host__ __device__ __half __float2half_rn(float value);
__host__ __device__ __half __double2half(double value);
__host__ __device__ float __half2float(__half value);
__host__ __device__ __half2 __float2half2_rn(float value);
__host__ __device__ __half2 __floats2half2_rn(float low, float high);
__host__ __device__ float2 __half22float2(__half2 pair);
