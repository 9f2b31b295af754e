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

}  // namespace
}  // namespace vramscope::test
