#pragma once

#include <cufft.h>
#include <hip/hip_runtime_api.h>
