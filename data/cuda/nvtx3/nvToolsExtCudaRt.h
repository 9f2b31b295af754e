#pragma once

#include "../driver_types.h"
#include "nvToolsExt.h"

VRAMSCOPE_BEGIN_C
void nvtxNameCudaStreamA(cudaStream_t stream, const char* name);
void nvtxNameCudaEventA(cudaEvent_t event, const char* name);
VRAMSCOPE_END_C
