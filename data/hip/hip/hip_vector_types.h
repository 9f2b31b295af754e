#pragma once

#include <vector_types.h>
#include <hip/hip_runtime_api.h>
