#pragma once

#include <cooperative_groups.h>
#include <hip/hip_runtime_api.h>
