#pragma once

#include <cub/cub.cuh>
#include <hip/hip_runtime_api.h>

namespace hipcub = cub;
