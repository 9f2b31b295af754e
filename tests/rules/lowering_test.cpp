// `plan --for peak` moves a buffer only when every way to reach it is known.

#include <nlohmann/json.hpp>

#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

/// The steps for a program in which `idle` may be needed again after a large block came and went.
size_t stepsWith(const std::string& early, const std::string& late,
                 const std::string& kernels = "") {
  const Workspace work;
  work.write("a.cu", R"(#include <cuda_runtime.h>
__global__ void fill(float* p) { p[0] = 1; }
struct Descriptor { float* data; };
void remember(const Descriptor*);
int main() {
  float *idle, *large;
  cudaMalloc(&idle, 1 << 20);
  cudaMemset(idle, 0, 1 << 20);
  )" + early + R"(
  cudaMalloc(&large, 8 << 20);
  fill<<<1, 1>>>(large);
  cudaFree(large);
  )" + late + R"(
  cudaFree(idle);
}
)");
  work.replace("a.cu", "int main", kernels + "\nint main");
  const Outcome outcome = work.run("plan a.cu --for peak --no-toolkit --args '' --format json");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return nlohmann::json::parse(outcome.out)["steps"].size();
}

TEST(Lowering, FreesABufferAfterItsLastUse) { EXPECT_EQ(stepsWith("", ""), 1); }

TEST(Lowering, KeepsABufferThatTheHostReachesByItsDistanceFromAnother) {
  EXPECT_EQ(stepsWith("float* base; cudaMalloc(&base, 4); const long apart = idle - base;",
                      "fill<<<1, 1>>>(base + apart); cudaFree(base);"),
            0);
}

TEST(Lowering, ReadsAKernelWithRoundingIntrinsics) {
  EXPECT_EQ(stepsWith("chop<<<1, 1>>>(idle);", "",
                      "__global__ void chop(float* p) { p[1] = __double2int_rd(sinpif(*p)); }"),
            1);
}

TEST(Lowering, KeepsABufferThatAKernelHasStored) {
  EXPECT_EQ(stepsWith("keep<<<1, 1>>>(idle);", "reuse<<<1, 1>>>();",
                      "__device__ float* kept;\n__global__ void keep(float* p) { kept = p; }\n"
                      "__global__ void reuse() { kept[0] = 1; }"),
            0);
}

TEST(Lowering, KeepsABufferWhoseAddressAKernelHasStoredAsANumber) {
  for (const char* body :
       {"union { float* p; long n; } u; u.p = p; *to = u.n;", "*to = p - (float*)to;",
        R"(asm("st.global.u64 [%0], %1;" :: "l"(to), "l"(p));)", "*to = p[0];"})
    EXPECT_EQ(stepsWith("long* to; cudaMalloc(&to, 8); hide<<<1, 1>>>(idle, to); cudaFree(to);", "",
                        std::string("__global__ void hide(float* p, long* to) { ") + body + " }"),
              std::string_view(body) == "*to = p[0];" ? 1 : 0)
        << body;
}

TEST(Lowering, LeavesNoOldBytesToABufferThatIsReadBeforeItIsWritten) {
  const std::string sum = "__global__ void sum(float* p) { p[0] += 1; }";
  EXPECT_EQ(stepsWith("float* total; cudaMalloc(&total, 4);",
                      "sum<<<1, 1>>>(total); cudaFree(total);", sum),
            0);
}

TEST(Lowering, KeepsABufferThatADescriptorNames) {
  EXPECT_EQ(stepsWith("Descriptor one{idle}; remember(&one);", ""), 0);
}

TEST(Lowering, KeepsABufferWhoseAddressWasAligned) {
  EXPECT_EQ(stepsWith("", "fill<<<1, 1>>>((float*)(((size_t)idle + 255) & ~(size_t)255));"), 0);
  EXPECT_EQ(stepsWith("", "fill<<<1, 1>>>((float*)(((size_t)idle + 255) / 256 * 256));"), 0);
}

}  // namespace
}  // namespace vramscope::test
