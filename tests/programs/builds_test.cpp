// Projects whose build is only partly known.

#include "tests/programs/program.h"

namespace vramscope::test {
namespace {

using Builds = Program;

constexpr const char* kMain = R"(#include <cuda_runtime.h>
int main() { void* p; cudaMalloc(&p, 4096); cudaFree(p); })";

TEST_F(Builds, BindingsThatNoMainNeedsCostNothing) {
  work_.write("main.cu", kMain);
  work_.write("bindings.cpp",
              "#include <mex.h>\nvoid mexFunction(int, mxArray** out) { cudaDeviceReset(); }");
  const nlohmann::json map = json("map", "--args ''");
  EXPECT_EQ(map["peak"]["device"]["bytes"], 4096);
  EXPECT_THAT(map["warnings"].dump(), testing::HasSubstr("mex.h"));
}

TEST_F(Builds, TheMainOfAnotherBackEndIsLeftOut) {
  work_.write("main.cu", kMain);
  work_.write("sycl.cpp", "#include <sycl/sycl.hpp>\nint main() { sycl::queue queue; }");
  EXPECT_EQ(peak("--args ''"), 4096);
}

TEST_F(Builds, AMissingHeaderCostsOnlyTheFunctionsThatNeedIt) {
  work_.write("main.cu", R"(#include <cuda_runtime.h>
#include <picture_library.h>
static int side = 64;
static void save(const float* pixels) { Picture picture = picture_of(pixels); picture_write(&picture); }
static void resize() { side = picture_side(); }
int main(int argc, char**) {
  float pixels[4] = {};
  save(pixels);
  if (argc > 1) resize();
  void* p; cudaMalloc(&p, side); cudaFree(p);
})");
  EXPECT_EQ(peak("--args ''"), 64);
  EXPECT_EQ(peak("--args resize"), nullptr);
}

TEST_F(Builds, AMissingHeaderThatCudaCodeNeedsIsNamedWithTheCommandThatHelps) {
  work_.write("Makefile", "");
  work_.write("main.cu", R"(#include <cuda_runtime.h>
#include <generated_sizes.h>
int main() { void* p; cudaMalloc(&p, GENERATED_SIZE); })");
  const Outcome outcome = work_.run("map . --no-toolkit");
  EXPECT_THAT(outcome, Exits(2, "generated_sizes.h"));
  EXPECT_THAT(outcome, Exits(2, "bear -- make"));
}

TEST_F(Builds, CudaFilesThatADatabaseLeavesOutAreAdded) {
  work_.write("main.cpp", "void work();\nint main() { work(); }");
  work_.write("work.cu", "void work() { void* p; cudaMalloc(&p, 512); cudaFree(p); }");
  work_.write("compile_commands.json", nlohmann::json::array({{{"directory", work_.root().string()},
                                                               {"file", "main.cpp"},
                                                               {"command", "c++ -c main.cpp"}}})
                                           .dump());
  EXPECT_EQ(peak("--args ''"), 512);
}

TEST_F(Builds, CodeThatCanDoWithoutAHeaderNeedsNoMoreOfItThanIsBuiltIn) {
  work_.write("main.cu", std::string(R"(#if __has_include(<nvml.h>)
#include <nvml.h>
nvmlSomethingRare_t rare;
#endif
)") + kMain);
  EXPECT_EQ(peak("--args ''"), 4096);
}

TEST_F(Builds, NvmlAndNcclNeedNoHeaders) {
  work_.write("main.cu", R"(#include <nccl.h>
#include <nvml.h>
int main() { nvmlInit(); void* p; ncclMemAlloc(&p, 2 << 20); ncclMemFree(p); nvmlShutdown(); })");
  EXPECT_EQ(json("map", "--args ''")["peak"]["device"]["at_least"], 2 << 20);
}

TEST_F(Builds, AMakefileForHipIsNoUnit) {
  work_.write("main.cu", kMain);
  work_.write("makefile.hip", "all:\n\thipcc main.cu\n");
  EXPECT_EQ(peak(""), 4096);
}

TEST_F(Builds, AMacroThatABuildScriptMayChooseTakesNoFlagAway) {
  work_.write("Cargo.toml", "[package]\nname = \"jobs\"\n");
  work_.write("build.rs", R"(fn main() {
    let mut curve = "";
    if wanted() { curve = "SMALL"; }
    cc::Build::new().cuda(true).define(curve, None).compile("a");
})");
  work_.write("main.cu", R"(#include <cuda_runtime.h>
#ifdef SMALL
#error not certain
#endif
int main() { void* p; cudaMalloc(&p, BYTES); cudaFree(p); })");
  EXPECT_EQ(peak("-- -DBYTES=96"), 96);
}

}  // namespace
}  // namespace vramscope::test
