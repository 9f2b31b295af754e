// `plan`, and the times that the audit and the gate give.

#include <nlohmann/json.hpp>

#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

using Json = nlohmann::json;
using testing::ElementsAre;

constexpr uint64_t kGiB = uint64_t{1} << 30U;

class Plan : public testing::Test {
 protected:
  void write(const std::string& locked) const {
    // Unused, its members would be entries of their own.
    work_.write("block.h", locked.find("Block") == std::string::npos ? "" : R"(namespace {
struct Block {
  explicit Block(size_t bytes) { cudaMalloc(&data, bytes); }
  ~Block() { cudaFree(data); }
  void* data;
};
})");
    work_.write("job.cu", R"(#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <mutex>
constexpr size_t GiB = size_t{1} << 30;
#include "block.h"
static std::mutex gpu;
void serve(char* host, float* x, cublasHandle_t blas) {
  static void* kept;
  if (!kept) cudaMalloc(&kept, GiB);
  std::lock_guard<std::mutex> guard(gpu);
)" + locked + "\n}\n");
  }
  Json plan(const std::string& options = "") const {
    return Json::parse(work_.run("plan job.cu --no-toolkit --format json " + options).out);
  }
  static std::vector<std::string> kinds(const Json& plan) {
    std::vector<std::string> all;
    for (const Json& step : plan["steps"]) all.push_back(step["kind"]);
    return all;
  }

  Workspace work_;
};

TEST_F(Plan, BuffersThatAreNeverLiveTogetherShareAnArena) {
  write("{ Block a(4 * GiB); }\n{ Block b(3 * GiB);\nBlock c(2 * GiB); }");
  const Json free = plan();
  ASSERT_THAT(kinds(free), ElementsAre("arena", "hoist"));
  EXPECT_EQ(free["steps"][0]["events"].size(), 2);
  EXPECT_EQ(free["steps"][0]["peak_after"]["device"]["bytes"], 7 * kGiB);
  EXPECT_NEAR(free["steps"][0]["saves_seconds"].get<double>() +
                  free["steps"][1]["saves_seconds"].get<double>(),
              free["in_lock_seconds"], 1e-9);

  const Json tight = plan("--budget 6GiB");
  EXPECT_THAT(kinds(tight), ElementsAre("pool", "pool", "pool"));
  EXPECT_EQ(tight["steps"][2]["peak_after"]["device"]["bytes"], 6 * kGiB);
  // They take turns on the lock, so one arena serves both.
  EXPECT_THAT(kinds(plan("--budget 11GiB --workers 2")), ElementsAre("arena", "hoist"));
  EXPECT_THAT(work_.run("plan job.cu --no-toolkit --budget 5GiB"), Exits(1, "not shown to fit"));
}

TEST_F(Plan, TheCallersDataIsPinnedOrAtTheCostOfMemoryUploadedFirst) {
  write("cudaMemcpy(kept, host, GiB, cudaMemcpyHostToDevice);");
  const Json free = plan();
  ASSERT_THAT(kinds(free), ElementsAre("pin"));
  EXPECT_EQ(free["steps"][0]["peak_after"]["pinned"]["bytes"], kGiB);
  const Json& upload = free["steps"][0]["alternatives"].at(0);
  EXPECT_EQ(upload["kind"], "upload");
  EXPECT_EQ(upload["peak_after"]["device"]["bytes"], 2 * kGiB);
  EXPECT_EQ(upload["needs_event"], true);
  EXPECT_EQ(upload["for_each_worker"], true);
  EXPECT_THAT(plan("--budget 1GiB")["steps"][0]["alternatives"], testing::IsEmpty());
  EXPECT_THAT(work_.run("map job.cu --no-toolkit"), Exits(0, "1. **Pin once** `host`"));
  EXPECT_THAT(kinds(plan("--pinned host")), ElementsAre("upload"));

  write("host[0] = 1; cudaMemcpy(kept, host, GiB, cudaMemcpyHostToDevice);");
  EXPECT_THAT(kinds(plan("--pinned host")), ElementsAre());
}

TEST_F(Plan, AStepThatTakesAwayAWaitAsksForAnEvent) {
  write("Block a(GiB); cudaMemcpy(a.data, kept, 8, cudaMemcpyDeviceToDevice);");
  EXPECT_EQ(plan()["steps"][0]["needs_event"], false);
  write(
      "Block a(GiB); cudaMemcpyAsync(a.data, kept, 8, cudaMemcpyDeviceToDevice, "
      "cudaStreamPerThread);");
  EXPECT_EQ(plan()["steps"][0]["needs_event"], true);
  write("cudaMemcpyAsync(kept, host, GiB, cudaMemcpyHostToDevice);");
  EXPECT_THAT(work_.run("plan job.cu --no-toolkit"),
              Exits(0, "before the host touches that memory"));
}

TEST_F(Plan, AFreeMayBeAllThatWaitsForALibraryOrForUnseenCode) {
  write("Block a(GiB); cudaMemset(a.data, 0, 32); cublasSscal(blas, 8, x, (float*)a.data, 1);");
  EXPECT_EQ(plan()["steps"][0]["needs_event"], true);
  write("void unseen(void*); Block a(GiB); unseen(a.data);");
  EXPECT_THAT(work_.run("plan job.cu --no-toolkit"), Exits(0, "Not all its uses are known"));
}

TEST_F(Plan, AFaultyBufferGetsNoStepUntilItIsFixed) {
  write("Block a(GiB); cudaMemcpy(kept, a.data, 8, cudaMemcpyDeviceToDevice);");
  EXPECT_THAT(kinds(plan()), ElementsAre());
  EXPECT_THAT(work_.run("plan job.cu --no-toolkit"), Exits(0, "Fix `uninitialized-read` at"));
}

TEST_F(Plan, NoStepSpendsMuchMemoryOnASmallGain) {
  write(
      "{ Block a(8 * GiB); }\n{ Block b(8 * GiB); }\n"
      "for (int i = 0; i < 8; ++i) cudaMemcpy(host, kept, GiB, cudaMemcpyDeviceToHost);");
  for (const Json& step : plan("--workers 2")["steps"])
    EXPECT_EQ(step["peak_after"]["device"]["bytes"], 9 * kGiB) << step["kind"];
  EXPECT_EQ(kinds(plan()).at(0), "pin");
}

TEST_F(Plan, StepsNameTheUsersBuffersAndComeBeforeThoseInADependency) {
  work_.write("lib/send.h", R"(#include <cuda_runtime.h>
#include <vector>
static void send(void* to, const std::vector<char>& data) {
  const char* bytes = data.data();
  cudaMemcpy(to, bytes, data.size(), cudaMemcpyHostToDevice);
  std::vector<char> echo(1 << 30);
  cudaMemcpy(echo.data(), to, echo.size(), cudaMemcpyDeviceToHost);
})");
  work_.write("app/job.cu", R"(#include "send.h"
void serve(void* card) {
  std::vector<char> bases(1 << 20);
  send(card, bases);
})");
  const Outcome outcome = work_.run("plan app --no-toolkit --dep lib=lib -- -Ilib");
  EXPECT_THAT(outcome, Exits(0, "1. **Pin once** `bases` (`job.cu:4`)"));
  EXPECT_THAT(outcome, Exits(0, "This edits a dependency."));
}

TEST_F(Plan, OnlyASyncWithNothingBeforeItIsDropped) {
  write("cudaDeviceSynchronize();\ncudaDeviceSynchronize();");
  EXPECT_THAT(kinds(plan()), ElementsAre("drop-sync"));
  write("cudaDeviceSynchronize();\ncublasSscal(blas, 8, x, x, 1);\ncudaDeviceSynchronize();");
  EXPECT_THAT(kinds(plan()), ElementsAre());
}

TEST_F(Plan, ATraceOrABandwidthReplacesTheBuiltInSpeeds) {
  write("cudaMemcpy(kept, host, GiB, cudaMemcpyHostToDevice);");
  EXPECT_NEAR(plan("--bus-bandwidth 1GiB")["in_lock_seconds"], 1, 1e-3);
  work_.write("slow.trace", R"({"pid":1,"format":"vramscope-trace","version":1}
{"pid":1,"device":0,"name":"Slow"}
{"pid":1,"stack":0,"frames":[]}
{"pid":1,"op":"copy","api":"cudaMemcpy","bytes":1073741824,"from":"pageable","to":"device",)"
                            R"("duration":3000000000,"stack":0})");
  EXPECT_NEAR(plan("--device slow.trace")["in_lock_seconds"], 3, 1e-3);
}

TEST_F(Plan, ItsJsonAndThatOfFitKeepToTheirSchemas) {
  write("Block a(x[0] > 0 ? GiB : 1); cudaMemcpy(kept, host, GiB, cudaMemcpyHostToDevice);");
  EXPECT_THAT(work_.shell(R"(set -e
    vramscope plan job.cu --no-toolkit --format json -o plan.json
    vramscope fit "$SOURCE/fixtures/card" --no-toolkit --format json -o fit.json \
      --args '{N}' --vary N --range 1..2 --budget 8GiB
    for name in plan fit; do
      /usr/bin/python3 -m jsonschema --base-uri "file://$SOURCE/schemas/" -i $name.json \
        "$SOURCE/schemas/$name.schema.json"
    done)"),
              Exits(0, ""));
}

TEST_F(Plan, TheGateWeighsNewPinningAgainstTheCopiesThatItSpeedsUp) {
  const std::string copy = "cudaMemcpy(kept, host, GiB, cudaMemcpyHostToDevice);";
  write(copy);
  work_.commit();
  write("cudaHostRegister(host, GiB, 0);\n" + copy + "\ncudaHostUnregister(host);");
  const std::string check = "check job.cu --no-toolkit --base HEAD";
  EXPECT_THAT(work_.run(check), Exits(1, "after (pinning +"));
  const Json time = Json::parse(work_.run(check + " --format json").out)["time"];
  EXPECT_GT(time["after"]["in_lock"]["pinning"], 0.01);
  EXPECT_LT(time["after"]["in_lock"]["copies"], time["before"]["in_lock"]["copies"]);
}

}  // namespace
}  // namespace vramscope::test
