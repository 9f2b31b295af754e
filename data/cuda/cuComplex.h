#pragma once

#include "vector_types.h"

typedef float2 cuFloatComplex;
typedef float2 cuComplex;
typedef double2 cuDoubleComplex;

__host__ __device__ cuComplex make_cuComplex(float real, float imaginary);
__host__ __device__ cuComplex make_cuFloatComplex(float real, float imaginary);
__host__ __device__ cuDoubleComplex make_cuDoubleComplex(double real, double imaginary);
