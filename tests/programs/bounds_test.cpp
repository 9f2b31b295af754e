// Programs that keep an upper bound, though parts of them are not followed.

#include "tests/programs/program.h"

namespace vramscope::test {
namespace {

using testing::ElementsAre;

class Bounds : public Program {
 protected:
  nlohmann::json device(const std::string& options) const {
    return json("map", "--args '' " + options)["peak"]["device"];
  }

  /// A table of hooks is lost to a summary, and one of them is called.
  void writeHooks(const std::string& more) {
    work_.write("main.cu", R"(#include <cuda_runtime.h>
#include <cstdlib>
#include <functional>
struct Settings { int verbosity; int bytes; };
void louder(Settings* settings) { ++settings->verbosity; }
void (*hooks[64])(Settings*);
std::function<void(int)> logs[64];
)" + more + R"(
int main() {
  Settings settings{0, 4096};
  for (int i = 0; i < 100000; ++i) {
    hooks[rand() % 64] = rand() ? louder : OTHER;
    logs[rand() % 64] = [](int) {};
  }
  hooks[3](&settings);
  logs[3](settings.verbosity);
  void* p; cudaMalloc(&p, settings.bytes);
})");
  }
};

TEST_F(Bounds, ALostCallbackOfAWholeProgramIsOneOfItsOwn) {
  writeHooks("void OTHER(Settings* settings) { --settings->verbosity; }");
  const nlohmann::json map = json("map", "--args ''");
  EXPECT_EQ(map["peak"]["device"]["at_most"], 4096);
  EXPECT_THAT(map["coverage"]["gaps"], testing::IsEmpty());
}

TEST_F(Bounds, ALostCallbackMayDoWhatAnyOfItsKindDoes) {
  for (const char* other :
       {"void OTHER(Settings* settings) { settings->bytes = rand(); }",
        "void OTHER(Settings*) { void* p; cudaMalloc(&p, 1); }", "extern void (*OTHER)(Settings*);",
        "#include <dlfcn.h>\n"
        "#define OTHER (void (*)(Settings*))dlsym(nullptr, \"hook\")"}) {
    writeHooks(other);
    EXPECT_NE(device("")["at_most"], 4096) << other;
  }
}

TEST_F(Bounds, ALostClosureOfALibraryIsItsOwnUnlessACallerCanGiveOne) {
  const auto write = [&](const std::string& parameters) {
    work_.write("api.cu", R"(#include <cuda_runtime.h>
#include <cstdlib>
#include <functional>
struct Options { std::function<void(int)> log; };
void work()" + parameters + R"() {
  std::function<void(int)> logs[64];
  for (int i = 0; i < 100000; ++i) logs[rand() % 64] = [](int) {};
  logs[3](1);
  void* p; cudaMalloc(&p, 64); cudaFree(p);
}
void show(Options& options) { options.log(0); })");
  };
  write("");
  EXPECT_EQ(json("map", "--entry work")["peak"]["device"]["at_most"], 64);
  write("Options* options");
  EXPECT_EQ(json("map", "--entry work")["peak"]["device"]["at_most"], nullptr);
}

TEST_F(Bounds, AClosureThatASummaryMadeMayWriteWhatItCaptured) {
  work_.write("main.cu", R"(#include <cuda_runtime.h>
#include <functional>
void plan(std::function<void()>& task, size_t& bytes) {
  task = [&bytes] { bytes = 8; cudaDeviceSynchronize(); };
}
int main() {
  size_t bytes = 5000; std::function<void()> task;
  plan(task, bytes); task();
  void* p; cudaMalloc(&p, bytes);
})");
  EXPECT_LE(device("--limit force_one_in=1")["at_least"], 8);
}

TEST_F(Bounds, AWellKnownLoggerIsNoGap) {
  work_.write("main.cu", R"(#include <cuda_runtime.h>
namespace spdlog { void info(const char*); }
int main() { spdlog::info("start"); void* p; cudaMalloc(&p, 64); })");
  EXPECT_EQ(device("")["bytes"], 64);
}

TEST_F(Bounds, ASummaryWithoutABoundTakesOnlyItsOwnKindOfMemory) {
  work_.write("main.cu", R"(#include <cuda_runtime.h>
#include <cstdlib>
void stage() { void* p; cudaMallocHost(&p, 8); if (rand() % 2) stage(); }
int main() { stage(); void* p; cudaMalloc(&p, 64); })");
  const nlohmann::json peak = json("map", "--args ''")["peak"];
  EXPECT_EQ(peak["device"]["at_most"], 64);
  EXPECT_EQ(peak["pinned"]["at_most"], nullptr);
}

TEST_F(Bounds, AnInputWithANamesakeIsAskedForWithItsFunction) {
  work_.write("main.cu", R"(#include <cuda_runtime.h>
#include <cstdlib>
void first() { int k = 0; for (int i = 0; i < 99999; ++i) k += rand() % 2; void* p; cudaMalloc(&p, k); }
void second() { int k = 0; for (int i = 0; i < 99999; ++i) k += rand() % 3; void* p; cudaMalloc(&p, k); }
int main() { first(); second(); })");
  EXPECT_THAT(device("")["missing"], ElementsAre("first::k", "second::k"));
  EXPECT_EQ(device("--set first::k=5 --set second::k=7")["bytes"], 12);
}

/// The peaks are those of native runs.
TEST_F(Bounds, HoldWhereTheRunIsEasilyMisread) {
  for (const auto& [code, truth] : std::vector<std::pair<std::string, uint64_t>>{
           {"int main() { std::vector<int> v; for (int i = 0; i < 100000; ++i) v.push_back(i);"
            " v.clear(); use(v.capacity()); }",
            131072},
           {"struct Pad { long z = 7; }; struct Job { long bytes = 4000; }; struct Big : Pad, Job "
            "{};"
            " struct Queue { virtual Job* next() = 0; };"
            " struct One : Queue { Big job; Big* next() override { return &job; } };"
            " int main() { One one; Queue* queue = &one; use(queue->next()->bytes); }",
            4000},
           {"struct Base { virtual ~Base() {} }; struct Shared : Base {"
            " static void* operator new(size_t) { void* p; cudaMallocManaged(&p, 4000); return p; }"
            " static void operator delete(void* p) { cudaFree(p); } };"
            " int main() { for (int i = 0; i < 3; ++i) { Base* one = new Shared; delete one; } }",
            4000},
           {"int main() { size_t bytes = 100, *there = &bytes, *back; void* d; cudaMalloc(&d, 8);"
            " cudaMemcpy(d, &there, 8, cudaMemcpyHostToDevice);"
            " cudaMemcpy(&back, d, 8, cudaMemcpyDeviceToHost); *back = 5000; use(bytes); }",
            5008},
           {"struct Buffer { void* p; Buffer() { cudaMalloc(&p, 3000); } ~Buffer() { cudaFree(p); "
            "} };"
            " int main() { auto buffer = std::make_shared<Buffer>();"
            " std::thread late([buffer]() mutable { usleep(9000); buffer.reset(); });"
            " buffer.reset(); use(2000); late.join(); }",
            5000},
           {"std::mutex m; std::condition_variable changed; bool ready; int main() { size_t bytes "
            "= 100;"
            " std::thread late([] { usleep(9000); std::lock_guard<std::mutex> lock(m); ready = "
            "true;"
            " changed.notify_one(); }); { std::unique_lock<std::mutex> lock(m);"
            " while (!ready) { bytes = 5000; changed.wait(lock); } } late.join(); use(bytes); }",
            5000},
           {"int main() { float zero = rand() % 1; float loss = zero * rand() / zero; use(loss != "
            "loss ? 5000 : 100); }",
            5000}}) {
    work_.write("main.cpp", R"(#include <cuda_runtime_api.h>
#include <unistd.h>
#include <condition_variable>
#include <thread>
#include <vector>
void use(size_t bytes) { void* p; cudaMalloc(&p, bytes); cudaFree(p); }
)" + code);
    const nlohmann::json peak = device("");
    EXPECT_LE(peak["at_least"], truth) << code;
    EXPECT_TRUE(peak["at_most"].is_null() || peak["at_most"] >= truth) << code;
  }
}

TEST_F(Bounds, ACallersCallbackMayBeAFunctionInSight) {
  work_.write("api.cu", R"(#include <cuda_runtime.h>
void usual() {}
void work(void (*hook)()) { void* p; if (hook == usual) { cudaMalloc(&p, 64); cudaFree(p); } })");
  EXPECT_EQ(json("map", "--entry work")["peak"]["device"]["at_most"], 64);
}

TEST_F(Bounds, CountersEndALoopThatFillsAnArrayWithData) {
  work_.write("main.cu", R"(#include <cuda_runtime.h>
#include <cstdlib>
int main() {
  float* values = static_cast<float*>(malloc(4 << 20));
  long left = 700000, count = 0;
  for (int i = 0; i < 1 << 20 && left > 0; ++i, --left, ++count) values[i] = rand();
  void* p; cudaMalloc(&p, count);
})");
  EXPECT_EQ(peak("--args ''"), 700000);
}

TEST_F(Bounds, ShortOptionsNeedNoEndInTheTableOfLongOnes) {
  work_.write("main.cu", R"(#include <cuda_runtime.h>
#include <getopt.h>
#include <cstdlib>
int main(int argc, char** argv) {
  option table[] = {{"bytes", required_argument, nullptr, 'b'}};
  void* p;
  while (getopt_long(argc, argv, "b:", table, nullptr) == 'b') cudaMalloc(&p, atoi(optarg));
})");
  EXPECT_EQ(peak("--args '-b 48'"), 48);
}

TEST_F(Bounds, TheUserMaySayHowFarAPoolGrows) {
  work_.write("main.cu", R"(#include <cuda_runtime.h>
#include <cstdio>
void* spare[1000];
int main() {
  void* fixed; cudaMalloc(&fixed, 7);
  int held = 0;
  for (int order; (order = getchar()) != EOF;)
    if (order == '+') {
      void* slab; cudaMalloc(&slab, 1000);
      spare[held++] = slab;
    } else if (held > 0) {
      cudaFree(spare[--held]);
    }
})");
  const nlohmann::json open = device("");
  EXPECT_EQ(open["at_most"], nullptr);
  EXPECT_THAT(open["missing"], ElementsAre("live(slab)"));
  const nlohmann::json map = json("map", "--args '' --set 'live(slab)=12'");
  EXPECT_EQ(map["peak"]["device"]["at_most"], 12007);
  EXPECT_LE(map["peak"]["device"]["at_least"], 7);
  EXPECT_THAT(map["warnings"], testing::IsEmpty());
}

TEST_F(Bounds, AnIncrementMayComeAfterTheStoreThatItRacesWith) {
  for (const auto& [other, own, most] : std::vector<std::tuple<std::string, std::string, int>>{
           {"size = 10", "size += 5", 105}, {"size += 5", "size = 200", 205}}) {
    work_.write("main.cu", R"(#include <cuda_runtime.h>
#include <thread>
int main() {
  size_t size = 100;
  std::thread other([&] { )" + other +
                               "; });" + own + R"(;
  other.join();
  void* p; cudaMalloc(&p, size);
})");
    EXPECT_EQ(device("")["at_most"], most) << other;
  }
}

TEST_F(Bounds, TheDestructorsOfManyElementsStillWrite) {
  work_.write("main.cu", R"(#include <cuda_runtime.h>
#include <memory>
#include <vector>
size_t size = 5;
struct Job { ~Job() { size = 900; } };
int main() {
  {
    std::vector<std::unique_ptr<Job>> jobs;
    for (int i = 0; i < 50; ++i) jobs.emplace_back(new Job);
  }
  void* p; cudaMalloc(&p, size);
})");
  EXPECT_EQ(peak("--args ''"), 900);
}

TEST_F(Bounds, TheCopiesOfManyElementsAreMade) {
  work_.write("main.cu", R"(#include <cuda_runtime.h>
#include <vector>
size_t copies = 0;
struct Counted { Counted() = default; Counted(const Counted&) { ++copies; } };
struct Next { int id = 0; Next() = default; Next(const Next& old) : id(old.id + 1) {} };
int main() {
  std::vector<Counted> counted(20);
  counted.emplace_back();
  std::vector<Next> first(20), second = first;
  void* p; cudaMalloc(&p, 100 * copies + second[19].id);
})");
  EXPECT_EQ(peak("--args ''"), 2001);
}

TEST_F(Bounds, TheLibraryUsesTheProgramsOwnAllocator) {
  work_.write("main.cu", R"(#include <cuda_runtime.h>
#include <cstdlib>
#include <thread>
bool hasAllocated = false;
void* operator new(size_t bytes) { hasAllocated = true; return malloc(bytes); }
int main() {
  std::thread([] {}).join();
  void* p; cudaMalloc(&p, hasAllocated ? 900 : 5);
})");
  EXPECT_EQ(device("")["at_most"], 900);
}

TEST_F(Bounds, AnyEntryMayComeFirstInATableOfAddresses) {
  const std::string table = R"(#include <cuda_runtime.h>
#include <map>
int main() {
  std::map<void*, size_t> sizes;
  for (size_t size : {5, 700}) { void* p; cudaMalloc(&p, size); sizes[p] = size; }
  void* more;
)";
  work_.write("main.cu", table + "cudaMalloc(&more, sizes.begin()->second); }");
  EXPECT_EQ(device("")["at_least"], 710);
  EXPECT_EQ(device("")["at_most"], 1405);
  work_.write("main.cu", table +
                             "for (auto& one : sizes) cudaFree(one.first);"
                             "cudaMalloc(&more, 800); }");
  EXPECT_EQ(peak("--args ''"), 800);
}

TEST_F(Bounds, ARecursionThatIsNotRunTakesItsSizeFromAMember) {
  work_.write("main.cu", R"(#include <cuda_runtime.h>
#include <cstdlib>
struct Sorter {
  size_t rows = 100, columns = 30;
  void sort(int count) {
    void* scratch; cudaMalloc(&scratch, rows * columns * sizeof(float)); cudaFree(scratch);
    if (count > 1) { sort(count / 2); sort(count - count / 2); }
  }
};
int main() { Sorter().sort(rand()); })");
  EXPECT_EQ(device("")["at_most"], 12000);
}

TEST_F(Bounds, AnOwnerInARecursionThatIsNotRunGivesItsBlockBack) {
  work_.write("main.cu", R"(#include <cuda_runtime.h>
#include <cstdlib>
struct Scratch {
  explicit Scratch(size_t bytes) { cudaMalloc(&data, bytes); }
  ~Scratch() { if (data) cudaFree(data); }
  void* data = nullptr;
};
void walk(int depth) {
  { Scratch scratch(640); }
  if (depth > 0) walk(depth - 1);
}
int main() { walk(rand()); })");
  EXPECT_EQ(device("")["at_most"], 640);
}

TEST_F(Bounds, WhatASummaryWritesKeepsARange) {
  work_.write("main.cu", R"(#include <cuda_runtime.h>
#include <cstdlib>
struct Tuning { size_t tiles[3]; size_t spare; };
void tune(Tuning& tuning) {
  for (int round = 0; round < 5000000; ++round) tuning.tiles[rand() % 3] = rand() % 2 ? 512 : 2048;
  if (tuning.spare > 100) tuning.spare = rand();
}
int main() {
  Tuning tuning{{64, 64, 64}, 7};
  tune(tuning);
  void* p; cudaMalloc(&p, tuning.tiles[1] + tuning.spare);
})");
  const nlohmann::json peak = device("--limit force_one_in=1");
  EXPECT_EQ(peak["at_least"], 71);
  EXPECT_EQ(peak["at_most"], 2055);
}

}  // namespace
}  // namespace vramscope::test
