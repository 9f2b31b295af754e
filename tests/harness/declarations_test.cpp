// The built-in CUDA declarations of data/cuda.

#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

const std::string kBuiltIn = "'" VRAMSCOPE_SOURCE_DIR "/data/cuda'";

TEST(Declarations, EveryHeaderCompilesAsCxxAndTheCApisAsC) {
  const Workspace workspace;
  EXPECT_THAT(workspace.shell("cd " + kBuiltIn + R"( &&
      printf '#include <%s>\n' *.h */*.h | c++ -I. -std=c++14 -fsyntax-only -x c++ - &&
      printf '#include <%s>\n' cu*.h | cc -I. -std=c99 -fsyntax-only -x c -)"),
              Exits(0, ""));
}

TEST(Declarations, SizesAndValuesAreThoseOfTheToolkit) {
  const Workspace workspace;
  if (workspace.shell("nvcc --version | grep 'release 13'").status != 0)
    GTEST_SKIP() << "CUDA 13 is not installed";
  std::string program =
      "#include <cuda.h>\n#include <cuda_bf16.h>\n#include <cuda_runtime.h>\n#include "
      "<curand_kernel.h>\n#include <cstdio>\nint main() {\n";
  for (const std::string fact :
       {"sizeof(cudaDeviceProp)", "offsetof(cudaDeviceProp, multiProcessorCount)",
        "sizeof(cudaMemcpy3DParms)", "sizeof(cudaMemPoolProps)", "sizeof(CUmemAllocationProp)",
        "sizeof(float3)", "alignof(float4)", "alignof(short4)", "sizeof(dim3)",
        "sizeof(nv_bfloat162)", "sizeof(curandState)", "sizeof(curandStatePhilox4_32_10_t)",
        "sizeof(curandStateMRG32k3a_t)", "cudaMemcpyDeviceToHost", "cudaDevAttrMultiProcessorCount",
        "cudaErrorNotReady", "cudaStreamNonBlocking", "CU_DEVICE_ATTRIBUTE_WARP_SIZE"})
    program += "std::printf(\"" + fact + " %ld\\n\", long(" + fact + "));\n";
  workspace.write("facts.cpp", program + "}\n");
  EXPECT_EQ(workspace.must("c++ -I" + kBuiltIn + " facts.cpp -o ours && ./ours"),
            workspace.must("nvcc -w facts.cpp -o theirs && ./theirs"));
}

}  // namespace
}  // namespace vramscope::test
