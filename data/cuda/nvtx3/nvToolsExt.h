#pragma once

#include <stdint.h>

#include "../host_defines.h"

typedef uint64_t nvtxRangeId_t;

VRAMSCOPE_BEGIN_C
int nvtxRangePushA(const char* name);
int nvtxRangePop(void);
nvtxRangeId_t nvtxRangeStartA(const char* name);
void nvtxRangeEnd(nvtxRangeId_t range);
void nvtxMarkA(const char* name);
VRAMSCOPE_END_C

#define nvtxRangePush nvtxRangePushA
#define nvtxRangeStart nvtxRangeStartA
#define nvtxMark nvtxMarkA
