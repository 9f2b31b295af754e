#pragma once

#include <cuda_fp8.h>
#include <hip/hip_runtime_api.h>

typedef __nv_fp8_e4m3 __hip_fp8_e4m3_fnuz;
typedef __nv_fp8_e5m2 __hip_fp8_e5m2_fnuz;
