// `fit`, and the footprint that it holds against a card.

#include <nlohmann/json.hpp>

#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

using Json = nlohmann::json;

constexpr uint64_t kMiB = uint64_t{1} << 20U;
constexpr uint64_t kGiB = uint64_t{1} << 30U;

class Cards : public testing::Test {
 protected:
  void write(const std::string& code) const {
    work_.write("job.cu", R"(#include <cublas_v2.h>
#include <cuda_runtime.h>
constexpr size_t GiB = size_t{1} << 30;
static void take(size_t bytes) { void* p; cudaMalloc(&p, bytes); cudaFree(p); }
)" + code);
  }
  Outcome run(const std::string& command, const std::string& options) const {
    return work_.run(command + " job.cu --no-toolkit " + options);
  }
  Json json(const std::string& command, const std::string& options) const {
    return Json::parse(run(command, "--format json " + options).out);
  }
  uint64_t part(const std::string& what, const std::string& options = "") const {
    const Json map = json("map", options);
    for (const Json& one : map["peak"]["footprint"]["parts"])
      if (one["what"] == what) return one["bytes"];
    return 0;
  }

  Workspace work_;
};

TEST_F(Cards, EachCardHasItsPeakAndSetUpStaysOnItsOwn) {
  write(R"(static void* table;
void start() { cudaSetDevice(1); cudaMalloc(&table, 3 * GiB); }
void serve() { take(2 * GiB); })");
  const Json peak = json("map", "--setup-entry start --entry serve")["peak"];
  EXPECT_EQ(peak["device"]["bytes"], 3 * kGiB);
  ASSERT_EQ(peak["cards"].size(), 2);
  EXPECT_EQ(peak["cards"][0]["device"]["bytes"], 2 * kGiB);
  EXPECT_EQ(peak["cards"][1]["device"]["bytes"], 3 * kGiB);
  EXPECT_EQ(peak["footprint"], peak["cards"][1]["footprint"]);
}

TEST_F(Cards, TheFootprintHasRoundingVariablesAndLibraries) {
  write(R"(__device__ char table[5 << 20];
int main() {
  cublasHandle_t handle;
  for (int i = 0; i < 3; ++i) cublasCreate(&handle), cublasDestroy(handle);
  cublasCreate(&handle);
  void* p;
  for (int i = 0; i < 10; ++i) cudaMalloc(&p, 3 << 20);
})");
  EXPECT_EQ(part("requests"), 30 * kMiB);
  EXPECT_EQ(part("rounding"), 10 * kMiB);
  EXPECT_EQ(part("variables"), 5 * kMiB);
  EXPECT_EQ(part("libraries"), 66 * kMiB);
  EXPECT_LT(part("context", "--device t4"), part("context", "--device h100"));
}

TEST_F(Cards, APoolKeepsWhatItsThresholdAllowsAndTheCardHasRoomFor) {
  write(R"(void serve(cudaStream_t stream, cudaMemPool_t pool, size_t threshold) {
  cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold);
  void* p;
  cudaMallocAsync(&p, 8 * GiB, stream);
  cudaFreeAsync(p, stream);
  cudaStreamSynchronize(stream);
  take(10 * GiB);
})");
  EXPECT_EQ(part("pools", "--set threshold=0"), 0);
  EXPECT_EQ(part("pools", "--set threshold=1GiB"), kGiB);
  EXPECT_EQ(part("pools", "--set threshold=2^60"), 8 * kGiB);
  const Json map = json("map", "--set threshold=2^60 --device t4");
  EXPECT_EQ(map["peak"]["footprint"]["at_most"], map["card_memory"]);
  EXPECT_LT(map["peak"]["footprint"]["needs"], 11 * kGiB);
}

TEST_F(Cards, AFreeOnAStreamThatIsNeverAwaitedHoldsItsMemory) {
  write(R"(int main() {
  void* p;
  for (int i = 0; i < 6; ++i) cudaMalloc(&p, GiB), cudaFreeAsync(p, 0);
})");
  EXPECT_EQ(part("pools"), 5 * kGiB);
}

TEST_F(Cards, ALibraryWithoutFiguresLeavesTheFootprintOpen) {
  write(R"(#include <cufft.h>
int main() { cufftHandle plan; cufftCreate(&plan); take(GiB); })");
  const Json peak = json("map", "")["peak"];
  EXPECT_EQ(peak["device"]["at_most"], kGiB);
  EXPECT_EQ(peak["footprint"]["at_most"], nullptr);
  EXPECT_EQ(peak["footprint"]["open"], Json::array({"cufftCreate"}));
}

TEST_F(Cards, FitGivesTheLargestValueAndTheNext) {
  write("void job(size_t n) { void* p; cudaMalloc(&p, 100); take(n * 24); cudaFree(p); }");
  const Json fit = json("fit", "--vary n --budget 1000000");
  EXPECT_EQ(fit["largest"], 41662);
  EXPECT_EQ(fit["peak"]["device"]["bytes"], 999'988);
  EXPECT_EQ(fit["next"]["device"]["bytes"], 1'000'012);
  EXPECT_EQ(fit["next_live"].size(), 2);
  EXPECT_EQ(json("fit", "--vary n --budget 1000000 --workers 2")["largest"], 20829);
  EXPECT_EQ(json("fit", "--vary n --budget 1000000 --range 5..70")["largest"], 70);

  const Json card = json("fit", "--vary n --device t4");
  EXPECT_LE(card["peak"]["footprint"]["at_most"], card["limit"]);
  EXPECT_GT(card["next"]["footprint"]["at_most"], card["limit"]);
}

TEST_F(Cards, FitFillsInTheCommandLine) {
  write(R"(int main(int argc, char** argv) {
  const int batch = atoi(argv[1] + 8);
  if (batch % 8 != 0) return 1;
  take(batch * size_t{1000});
})");
  EXPECT_EQ(json("fit", "--args '--batch={B}' --vary B --budget 100000")["largest"], 96);
}

TEST_F(Cards, FitLooksBeyondTheFirstValueThatIsTooLarge) {
  write("void job(size_t n) { take(n < 3000 ? n * 1000 : n * 100); }");
  const Json fit = json("fit", "--vary n --budget 400000");
  EXPECT_EQ(fit["largest"], 4000);
  EXPECT_TRUE(fit.contains("smaller_too_large"));
}

TEST_F(Cards, ASizeThatWrapsDoesNotFit) {
  write("void job(unsigned n) { take(n * 4096); }");
  EXPECT_EQ(json("fit", "--vary n --budget 1GiB")["largest"], 262'144);
  EXPECT_THAT(run("fit", "--vary n --budget 8GiB"), Exits(0, "n = 1048576: a number wraps"));
}

TEST_F(Cards, FitKnowsWhatIsHostOnlyAtEveryValue) {
  write(
      "void set_the_throttle_of_the_host(int);\n"
      "void job(size_t n) { set_the_throttle_of_the_host(1); take(n * 1000); }");
  EXPECT_EQ(
      json("fit", "--vary n --budget 50000 --host-only set_the_throttle_of_the_host")["largest"],
      50);
}

TEST_F(Cards, NoValueFitsBesideAnAllocationThatNothingReaches) {
  write(
      "void job(size_t n) { take(n); }\ntemplate <class T> void unused(T p) { cudaMalloc(p, 8); }");
  const bool open = json("map", "--set n=2")["peak"]["device"]["at_most"].is_null();
  EXPECT_EQ(json("fit", "--vary n --budget 1GiB")["largest"].is_null(), open);
}

TEST_F(Cards, TheRangeOfAnUnsetInputGivesNoEstimate) {
  write("void job(unsigned n) { take(n * size_t{100}); }");
  const Json footprint = json("map", "")["peak"]["footprint"];
  EXPECT_TRUE(footprint["bytes"].is_null());
  EXPECT_GT(footprint["at_most"], 399 * kGiB);
}

TEST_F(Cards, FitSaysWhyNothingFits) {
  write("void job(size_t n, size_t width) { take(n * width + 4096); }");
  EXPECT_THAT(run("fit", "--vary n --budget 1GiB"), Exits(2, "give width"));
  EXPECT_THAT(run("fit", "--vary n --set width=1 --budget 1KiB -f json"),
              Exits(1, R"("largest": null)"));
  EXPECT_THAT(run("fit", "--vary wdth --budget 1GiB"), Exits(2, "did you mean width"));
  EXPECT_THAT(run("fit", "--vary n"), Exits(2, "--budget SIZE or --device CARD"));
  EXPECT_THAT(run("fit", "--budget 1GiB"), Exits(2, "--vary NAME"));
  EXPECT_THAT(run("fit", "--vary n --budget 1GiB --range 9..3"), Exits(2, "is empty"));
}

}  // namespace
}  // namespace vramscope::test
