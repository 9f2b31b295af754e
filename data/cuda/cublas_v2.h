/* The most used part of cuBLAS. */
#pragma once
#define CUBLAS_API_H_

#include "cuComplex.h"
#include "cuda_bf16.h"
#include "driver_types.h"
#include "library_types.h"

typedef struct cublasContext* cublasHandle_t;
typedef cudaDataType cublasDataType_t;

typedef enum {
  CUBLAS_STATUS_SUCCESS = 0,
  CUBLAS_STATUS_NOT_INITIALIZED = 1,
  CUBLAS_STATUS_ALLOC_FAILED = 3,
  CUBLAS_STATUS_INVALID_VALUE = 7,
  CUBLAS_STATUS_ARCH_MISMATCH = 8,
  CUBLAS_STATUS_MAPPING_ERROR = 11,
  CUBLAS_STATUS_EXECUTION_FAILED = 13,
  CUBLAS_STATUS_INTERNAL_ERROR = 14,
  CUBLAS_STATUS_NOT_SUPPORTED = 15,
  CUBLAS_STATUS_LICENSE_ERROR = 16
} cublasStatus_t;
typedef enum { CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C } cublasOperation_t;
typedef enum { CUBLAS_POINTER_MODE_HOST, CUBLAS_POINTER_MODE_DEVICE } cublasPointerMode_t;
typedef enum {
  CUBLAS_DEFAULT_MATH,
  CUBLAS_TENSOR_OP_MATH,
  CUBLAS_PEDANTIC_MATH,
  CUBLAS_TF32_TENSOR_OP_MATH
} cublasMath_t;
typedef enum { CUBLAS_GEMM_DEFAULT = -1, CUBLAS_GEMM_DEFAULT_TENSOR_OP = 99 } cublasGemmAlgo_t;
typedef enum {
  CUBLAS_COMPUTE_16F = 64,
  CUBLAS_COMPUTE_32F = 68,
  CUBLAS_COMPUTE_64F = 70,
  CUBLAS_COMPUTE_32I = 72,
  CUBLAS_COMPUTE_32F_FAST_16F = 74,
  CUBLAS_COMPUTE_32F_FAST_16BF = 75,
  CUBLAS_COMPUTE_32F_FAST_TF32 = 77
} cublasComputeType_t;

VRAMSCOPE_BEGIN_C

cublasStatus_t cublasCreate(cublasHandle_t* handle);
cublasStatus_t cublasDestroy(cublasHandle_t handle);
cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream);
cublasStatus_t cublasGetStream(cublasHandle_t handle, cudaStream_t* stream);
cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* memory, size_t bytes);
cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode);
cublasStatus_t cublasSetPointerMode(cublasHandle_t handle, cublasPointerMode_t mode);
const char* cublasGetStatusString(cublasStatus_t status);

cublasStatus_t cublasSetVector(int n, int elementBytes, const void* from, int fromStep, void* to,
                               int toStep);
cublasStatus_t cublasGetVector(int n, int elementBytes, const void* from, int fromStep, void* to,
                               int toStep);
cublasStatus_t cublasSetMatrix(int rows, int columns, int elementBytes, const void* from,
                               int fromStep, void* to, int toStep);
cublasStatus_t cublasGetMatrix(int rows, int columns, int elementBytes, const void* from,
                               int fromStep, void* to, int toStep);

#define VRAMSCOPE_GEMM_SHAPE \
  cublasHandle_t handle, cublasOperation_t onA, cublasOperation_t onB, int m, int n, int k
#define VRAMSCOPE_BLAS(letter, T)                                                                  \
  cublasStatus_t cublas##letter##scal(cublasHandle_t handle, int n, const T* alpha, T* x,          \
                                      int xStep);                                                  \
  cublasStatus_t cublas##letter##copy(cublasHandle_t handle, int n, const T* x, int xStep, T* y,   \
                                      int yStep);                                                  \
  cublasStatus_t cublas##letter##axpy(cublasHandle_t handle, int n, const T* alpha, const T* x,    \
                                      int xStep, T* y, int yStep);                                 \
  cublasStatus_t cublas##letter##dot(cublasHandle_t handle, int n, const T* x, int xStep,          \
                                     const T* y, int yStep, T* result);                            \
  cublasStatus_t cublas##letter##nrm2(cublasHandle_t handle, int n, const T* x, int xStep,         \
                                      T* result);                                                  \
  cublasStatus_t cublas##letter##asum(cublasHandle_t handle, int n, const T* x, int xStep,         \
                                      T* result);                                                  \
  cublasStatus_t cublas##letter##gemv(cublasHandle_t handle, cublasOperation_t onA, int m, int n,  \
                                      const T* alpha, const T* a, int aStep, const T* x,           \
                                      int xStep, const T* beta, T* y, int yStep);                  \
  cublasStatus_t cublas##letter##gemm(VRAMSCOPE_GEMM_SHAPE, const T* alpha, const T* a, int aStep, \
                                      const T* b, int bStep, const T* beta, T* c, int cStep);      \
  cublasStatus_t cublas##letter##gemmBatched(                                                      \
      VRAMSCOPE_GEMM_SHAPE, const T* alpha, const T* const* a, int aStep, const T* const* b,       \
      int bStep, const T* beta, T* const* c, int cStep, int batches);                              \
  cublasStatus_t cublas##letter##gemmStridedBatched(                                               \
      VRAMSCOPE_GEMM_SHAPE, const T* alpha, const T* a, int aStep, long long aStride, const T* b,  \
      int bStep, long long bStride, const T* beta, T* c, int cStep, long long cStride,             \
      int batches);
VRAMSCOPE_BLAS(S, float)
VRAMSCOPE_BLAS(D, double)

cublasStatus_t cublasGemmEx(VRAMSCOPE_GEMM_SHAPE, const void* alpha, const void* a,
                            cudaDataType aType, int aStep, const void* b, cudaDataType bType,
                            int bStep, const void* beta, void* c, cudaDataType cType, int cStep,
                            int computeType, cublasGemmAlgo_t algorithm);

cublasStatus_t cublasGemmStridedBatchedEx(VRAMSCOPE_GEMM_SHAPE, const void* alpha, const void* a,
                                          cudaDataType aType, int aStep, long long aStride,
                                          const void* b, cudaDataType bType, int bStep,
                                          long long bStride, const void* beta, void* c,
                                          cudaDataType cType, int cStep, long long cStride,
                                          int batches, int computeType, cublasGemmAlgo_t algorithm);

VRAMSCOPE_END_C
