// What a closed library takes: the figures of data/libraries.toml. The argument names the library.

#include <cublasLt.h>
#include <cublas_v2.h>
#include <cufft.h>
#include <curand.h>
#include <cusolverDn.h>
#include <cusparse.h>

#include <string>

#include "probe.h"

constexpr int kN = 2048;
static float *a, *b, *c;
static const float kOne = 1;

static void blas() {
  cublasHandle_t first, second;
  growth("cublasCreate", [&] { cublasCreate(&first); });
  growth("  sgemm", [&] {
    cublasSgemm(first, CUBLAS_OP_N, CUBLAS_OP_N, kN, kN, kN, &kOne, a, kN, b, kN, &kOne, c, kN);
  });
  growth("  gemm in bf16", [&] {
    cublasGemmEx(first, CUBLAS_OP_T, CUBLAS_OP_N, kN, kN, kN, &kOne, a, CUDA_R_16BF, kN, b,
                 CUDA_R_16BF, kN, &kOne, c, CUDA_R_16BF, kN, CUBLAS_COMPUTE_32F,
                 CUBLAS_GEMM_DEFAULT);
  });
  float norm = 0;
  growth("  nrm2", [&] { cublasSnrm2(first, kN, a, 1, &norm); });
  growth("  one more handle", [&] { cublasCreate(&second); });
  growth("  both destroyed", [&] { cublasDestroy(first), cublasDestroy(second); });
}

static void lt() {
  cublasLtHandle_t handle;
  growth("cublasLtCreate", [&] { cublasLtCreate(&handle); });
  cublasLtMatmulDesc_t product;
  cublasLtMatrixLayout_t layout;
  cublasLtMatmulDescCreate(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  cublasLtMatrixLayoutCreate(&layout, CUDA_R_16BF, kN, kN, kN);
  growth("  matmul", [&] {
    cublasLtMatmul(handle, product, &kOne, a, layout, b, layout, &kOne, c, layout, c, layout,
                   nullptr, nullptr, 0, nullptr);
  });
}

static void fft() {
  const int shapes[][3] = {{1024, 1, 1},   {1 << 15, 1, 256}, {1 << 24, 1, 1}, {1'000'003, 1, 8},
                           {1000, 1, 999}, {4096, 4096, 1},   {3001, 3001, 1}};
  for (const auto& [x, y, batch] : shapes) {
    cufftHandle plan;
    size_t work = 0;
    growth(("cufft plan for " + std::to_string(8.0 * x * y * batch / kMiB) + " MiB").c_str(), [&] {
      y == 1 ? cufftPlan1d(&plan, x, CUFFT_C2C, batch) : cufftPlan2d(&plan, x, y, CUFFT_C2C);
    });
    cufftGetSize(plan, &work);
    std::printf("  work area %.2f MiB\n", static_cast<double>(work) / kMiB);
    auto* data = reinterpret_cast<cufftComplex*>(a);
    growth("  run", [&] { cufftExecC2C(plan, data, data, CUFFT_FORWARD); });
    growth("  destroyed", [&] { cufftDestroy(plan); });
  }
}

static void generators() {
  for (const curandRngType_t kind :
       {CURAND_RNG_PSEUDO_DEFAULT, CURAND_RNG_PSEUDO_MRG32K3A, CURAND_RNG_PSEUDO_MTGP32,
        CURAND_RNG_PSEUDO_MT19937, CURAND_RNG_PSEUDO_PHILOX4_32_10, CURAND_RNG_QUASI_SOBOL32}) {
    curandGenerator_t generator;
    growth(("curand " + std::to_string(kind)).c_str(),
           [&] { curandCreateGenerator(&generator, kind); });
    growth("  generate", [&] { curandGenerateNormal(generator, a, kN * kN, 0, 1); });
    growth("  destroyed", [&] { curandDestroyGenerator(generator); });
  }
}

static void sparse() {
  cusparseHandle_t first, second;
  growth("cusparseCreate", [&] { cusparseCreate(&first); });
  cusparseSpMatDescr_t matrix;
  cusparseDnVecDescr_t vector;
  cusparseCreateCoo(&matrix, kN, kN, kN, a, a, b, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                    CUDA_R_32F);
  cusparseCreateDnVec(&vector, kN, c, CUDA_R_32F);
  growth("  SpMV", [&] {
    cusparseSpMV(first, CUSPARSE_OPERATION_NON_TRANSPOSE, &kOne, matrix, vector, &kOne, vector,
                 CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT, b + kN);
  });
  growth("  one more handle", [&] { cusparseCreate(&second); });
}

static void solver() {
  cusolverDnHandle_t first, second;
  growth("cusolverDnCreate", [&] { cusolverDnCreate(&first); });
  int* numbers = reinterpret_cast<int*>(c);
  growth("  getrf", [&] { cusolverDnSgetrf(first, kN, kN, a, kN, b, numbers + 1, numbers); });
  growth("  one more handle", [&] { cusolverDnCreate(&second); });
  growth("  both destroyed", [&] { cusolverDnDestroy(first), cusolverDnDestroy(second); });
}

int main(int argc, char** argv) {
  cudaFree(nullptr);
  std::printf("%-44s %10.2f MiB\n", "context", usedMiB());
  for (float** data : {&a, &b, &c}) {
    *data = static_cast<float*>(take(256 * kMiB));
    cudaMemset(*data, 0, 256 * kMiB);
  }
  const std::pair<std::string, void (*)()> probes[] = {{"cublas", blas},     {"cublasLt", lt},
                                                       {"cufft", fft},       {"curand", generators},
                                                       {"cusparse", sparse}, {"cusolver", solver}};
  for (const auto& [name, probe] : probes)
    if (argc == 2 && name == argv[1]) probe();
}
