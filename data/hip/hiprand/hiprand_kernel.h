#pragma once

#include <curand_kernel.h>
#include <hip/hip_runtime_api.h>
