// Every command, option, format and exit status of release 0.1.0 still works.

#include <string>
#include <vector>

#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

constexpr const char* kSource = R"(#include <cuda_runtime_api.h>
#include <pthread.h>
pthread_mutex_t gpu_lock;
void* table;
void start() { cudaMalloc(&table, 64); }
void serve(size_t rows) {
  void* buffer;
  pthread_mutex_lock(&gpu_lock);
  cudaMalloc(&buffer, rows);
  cudaFree(buffer);
  pthread_mutex_unlock(&gpu_lock);
}
)";

const std::string kPolicy =
    " --config app.toml --lock gpu_lock --budget 4GiB --headroom 1MiB --workers 2";
const std::string kAnalysis =
    kPolicy +
    " --dep extra=extra --compile-commands app --profile none --exclude 'old_*' --entry serve"
    " --setup-entry start --host-only 'log_*' --set rows=8 --scenario small.toml --device h100"
    " --bus-bandwidth 12GB --jobs 1 --no-cache --no-toolkit";
const std::string kReport = " --format text --output report.txt --also json=report.json";
const std::string kTrace = R"( "$SOURCE"/tests/harness/traces/tour.trace)";

class ReleasedCommands : public testing::Test {
 protected:
  ReleasedCommands() {
    work.write("app/serve.cpp", kSource);
    work.write("app/compile_commands.json",
               R"([{"directory": ")" + (work / "app").string() +
                   R"(", "file": "serve.cpp", "command": "c++ -c serve.cpp"}])");
    work.write("extra/extra.h", "");
    work.write("app.toml", "version = 1\n");
    work.write("small.toml", "[values]\nrows = 4\n");
    work.write("vramscope.toml", "toolkit = false\n");
    work.commit();
    work.must("vramscope map app --set rows=8 -f json -o map.json");
  }

  void expectStatus(int status, const std::vector<std::string>& commands) const {
    for (const std::string& command : commands)
      EXPECT_THAT(work.run(command), Exits(status, "")) << command;
  }

  Workspace work;
};

TEST_F(ReleasedCommands, TakeEveryOption) {
  work.must(R"(vramscope map "$SOURCE"/fixtures/tour --no-toolkit -f json -o tour.json)");
  expectStatus(0, {"map app" + kAnalysis + kReport + " -- -DLEVEL=1",
                   "map app -p app -j 1 -f text -o report.txt",
                   "lint app" + kAnalysis + kReport + " -- -DLEVEL=1",
                   "check app --base main --head main --fail-on new-sync" + kAnalysis + kReport,
                   "check app --baseline map.json -- -DLEVEL=1",
                   "diff map.json map.json --fail-on peak-growth" + kPolicy + kReport,
                   "explain app serve.cpp:9 --format text --output report.txt" + kAnalysis,
                   "confirm tour.json" + kTrace +
                       " --binary extra --save-trace saved.trace --format text --output report.txt",
                   "init extra", "init extra --force", "init --output -", "completion bash",
                   "completion zsh", "completion fish", "--help", "-h", "help map", "--version"});
}

// These need a toolkit or a GPU to run.
TEST_F(ReleasedCommands, ListTheOtherOptions) {
  for (const std::string command : {"map", "lint", "check", "explain"})
    EXPECT_THAT(work.run(command + " --help"), Exits(0, "--cuda-path DIR"));
  EXPECT_THAT(work.run("trace --help"), Exits(0, "-o,--output FILE"));
  EXPECT_THAT(work.run("trace -o run.trace"), Exits(2, "--"));
}

TEST_F(ReleasedCommands, WriteEveryFormat) {
  const std::string others =
      " --also markdown=a --also json=b --also sarif=c --also text=d --also github=e";
  expectStatus(
      0, {"map app -f html" + others, "lint app -f html" + others, "check app --base main" + others,
          "diff map.json map.json" + others, "explain app serve.cpp:9 -f markdown"});
  for (const char* format : {"markdown", "text", "json"})
    expectStatus(1, {"confirm map.json" + kTrace + " -f " + format});
}

TEST_F(ReleasedCommands, KnowEveryCard) {
  for (const std::string card :
       {"h200",    "h100",      "h100-pcie", "a100-80g", "a100-40g",  "l40s",      "l4",
        "a10",     "v100-32g",  "v100-16g",  "t4",       "rtx-a6000", "rtx-a5000", "rtx-a4000",
        "rtx5090", "rtx5070ti", "rtx4090",   "rtx4080",  "rtx3090",   "rtx3080",   "rtx3060"})
    EXPECT_THAT(work.run("map app -f json --device " + card), Exits(0, '"' + card + '"'));
}

TEST_F(ReleasedCommands, ExitOneWhenSomethingFails) {
  work.replace("app/serve.cpp", "cudaFree(buffer);", "cudaMalloc(&buffer, 4096);");
  work.must("vramscope map app --set rows=8 -f json -o leaky.json");
  expectStatus(1, {"lint app", "check app --base main", "check app --baseline map.json",
                   "diff map.json leaky.json", "map app --set rows=8 --budget 1KiB"});
}

TEST_F(ReleasedCommands, ExitTwoWhenTheJobCannotBeDone) {
  expectStatus(2, {"", "map", "map nowhere", "map extra", "map app --no-such-option",
                   "diff map.json app.toml", "check app --base main --lock no_such_lock"});
  work.replace("app/serve.cpp", "void* buffer;", "void* buffer = ;");
  expectStatus(2, {"map app", "lint app", "check app --base main"});
}

}  // namespace
}  // namespace vramscope::test
