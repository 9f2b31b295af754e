#pragma once

#include <cublasLt.h>
#include <hip/hip_complex.h>
#include <hip/hip_fp8.h>

typedef __nv_fp8_e4m3 hipblaslt_f8_fnuz;
typedef __nv_fp8_e5m2 hipblaslt_bf8_fnuz;
