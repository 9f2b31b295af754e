#pragma once

#include <cublasLt.h>
#include <hip/hip_runtime_api.h>
