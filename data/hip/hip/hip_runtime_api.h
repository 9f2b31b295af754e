// HIP's runtime, as CUDA's under other names. This stands in for ROCm's header even where that is
// installed. names.h, which vramscope makes, has the names that follow a rule.
#pragma once

#include <cuda_runtime.h>

#include "names.h"

#define HIP_VERSION_MAJOR 6
#define HIP_VERSION_MINOR 4
#define HIP_VERSION_PATCH 0
#define HIP_VERSION 60400000

#define hipMallocHost cudaMallocHost
#define hipFreeHost cudaFreeHost
#define hipHostMallocDefault cudaHostAllocDefault
#define hipHostMallocPortable cudaHostAllocPortable
#define hipHostMallocMapped cudaHostAllocMapped
#define hipHostMallocWriteCombined cudaHostAllocWriteCombined
#define hipHostMallocNumaUser 0x20000000U
#define hipHostMallocCoherent 0x40000000U
#define hipHostMallocNonCoherent 0x80000000U
#define hipErrorOutOfMemory cudaErrorMemoryAllocation
#define hipErrorNotInitialized cudaErrorInitializationError
#define hipErrorDeinitialized cudaErrorCudartUnloading
#define hipDeviceAttributeMultiprocessorCount cudaDevAttrMultiProcessorCount
#define hipDeviceAttributeMemoryBusWidth cudaDevAttrGlobalMemoryBusWidth
#define hipDataType cudaDataType
#define HIP_R_8F_E4M3_FNUZ CUDA_R_8F_E4M3
#define HIP_R_8F_E5M2_FNUZ CUDA_R_8F_E5M2
#define hipFuncCache_t cudaFuncCache
#define hipLimit_t cudaLimit
#define gcnArchName name
#define HIP_SYMBOL(symbol) symbol

#define hipMemcpyHtoD(to, from, bytes) cudaMemcpy(to, from, bytes, cudaMemcpyHostToDevice)
#define hipMemcpyDtoH(to, from, bytes) cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToHost)
#define hipMemcpyDtoD(to, from, bytes) cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToDevice)

typedef void* hipDeviceptr_t;
typedef int hipDevice_t;
