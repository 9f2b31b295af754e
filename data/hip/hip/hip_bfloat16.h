#pragma once

#include <cuda_bf16.h>
#include <hip/hip_runtime_api.h>

typedef __nv_bfloat16 hip_bfloat16;
