#pragma once

#include "driver_types.h"

VRAMSCOPE_BEGIN_C
cudaError_t cudaProfilerStart(void);
cudaError_t cudaProfilerStop(void);
VRAMSCOPE_END_C
