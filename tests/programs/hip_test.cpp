// HIP, without ROCm's headers.

#include "tests/programs/program.h"

namespace vramscope::test {
namespace {

class Hip : public Program {
 protected:
  void write(const std::string& name, const std::string& ending = "") const {
    work_.write(name, R"(#include <hip/hip_runtime.h>
__global__ void clear(float* data) { data[hipThreadIdx_x] = 0; }
void step(size_t n) {
  float *data, *staging;
  hipMalloc(&data, n * sizeof(float));
  hipHostMalloc(&staging, 64);
  hipLaunchKernelGGL(clear, dim3(1), dim3(1), 0, 0, data);
  hipHostFree(staging);
  hipFree(data);
)" + ending + "}\n");
  }
};

TEST_F(Hip, EventsKeepTheirNames) {
  write("step.hip");
  const nlohmann::json map = json("map", "--set n=100");
  EXPECT_EQ(map["peak"]["device"]["bytes"], 400);
  EXPECT_EQ(map["peak"]["pinned"]["bytes"], 64);
  std::set<std::string> apis;
  for (const nlohmann::json& event : map["events"]) apis.insert(event["api"]);
  EXPECT_THAT(apis,
              testing::IsSupersetOf({"hipMalloc", "hipHostMalloc", "hipHostFree", "hipFree"}));
}

TEST_F(Hip, ADatabaseOfHipccIsRead) {
  write("step.cpp");
  work_.write("compile_commands.json",
              nlohmann::json::array({{{"directory", work_.root().string()},
                                      {"file", "step.cpp"},
                                      {"command", "hipcc --offload-arch=gfx942 -c step.cpp"}}})
                  .dump());
  EXPECT_EQ(peak("--set n=100"), 400);
}

TEST_F(Hip, TheScratchOfRocPrimIsAnInput) {
  work_.write("scan.hip", R"(#include <rocprim/rocprim.hpp>
void scan(int* data, size_t n) {
  size_t bytes;
  void* scratch = nullptr;
  rocprim::inclusive_scan(scratch, bytes, data, data, n, rocprim::plus<int>());
  hipMalloc(&scratch, bytes);
  rocprim::inclusive_scan(scratch, bytes, data, data, n, rocprim::plus<int>());
  hipFree(scratch);
})");
  EXPECT_EQ(peak(""), nullptr);
  EXPECT_EQ(peak("--set bytes=640"), 640);
}

TEST_F(Hip, TheManualsExampleHasItsPeak) {
  work_.must("cp '" VRAMSCOPE_SOURCE_DIR "/fixtures/hip/smooth.hip' .");
  EXPECT_EQ(peak("--set count=2^28 --device mi300x"), 2L << 30);
  EXPECT_THAT(work_.run("fit . --vary count --device mi210"), Exits(0, "have no footprint"));
}

TEST_F(Hip, TheRulesApply) {
  write("step.hip", "hipFree(data);");
  EXPECT_THAT(work_.run("lint . --no-toolkit"), Exits(1, "double-free"));
}

TEST_F(Hip, AnAmdCardHasItsMemoryAndNoFootprint) {
  write("step.hip");
  const nlohmann::json map = json("map", "--set n=100 --device mi300x");
  EXPECT_EQ(map["card_memory"], 192L << 30);
  EXPECT_FALSE(map["peak"].contains("footprint"));
  EXPECT_EQ(json("fit", "--vary n --device mi300x")["largest"], 48L << 30);
}

}  // namespace
}  // namespace vramscope::test
