#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/Context.h>
#include <cublas_v2.h>
#include <vramscope/cuda.h>

#define AT_CUDA_CHECK(call) C10_CUDA_CHECK(call)
#define TORCH_CUDABLAS_CHECK(call) TORCH_CHECK((call) == CUBLAS_STATUS_SUCCESS)

namespace at::cuda {

/// PyTorch takes cuBLAS's workspace from its own allocator, in a size that depends on the card.
inline cublasHandle_t getCurrentCUDABlasHandle() {
  vramscope::torch::unfollowed("the workspace of getCurrentCUDABlasHandle");
  return reinterpret_cast<cublasHandle_t>(vramscope::torch::unknownSize());
}

}  // namespace at::cuda
