// Parsing: nvcc's dialect, errors, the cache of units and the built-in declarations.

#include <nlohmann/json.hpp>

#include "matchers/parse.h"
#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

using Json = nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Frontend : public testing::Test {
 protected:
  Frontend() {
    work.write("take.h",
               "#include <cuda_runtime.h>\n"
               "inline void take(size_t n) { void* d; cudaMalloc(&d, n); cudaFree(d); }\n");
  }

  void unit(const std::string& name, const std::string& code) const {
    work.write(name, "#include \"take.h\"\n" + code);
  }

  Outcome map(const std::string& options = "") const {
    return work.shell(
        "VRAMSCOPE_CACHE_DIR=$HOME/cache vramscope map . --no-toolkit --format json " + options);
  }

  static std::vector<int> sizesIn(const Outcome& outcome) {
    std::vector<int> sizes;
    const Json json = Json::parse(outcome.out);
    for (const Json& event : json["events"])
      if (event["op"] == "alloc") sizes.push_back(event["size"]["bytes"]);
    return sizes;
  }

  std::vector<int> sizes(const std::string& options = "") const {
    const Outcome outcome = map(options);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return sizesIn(outcome);
  }

  /// Changes when an entry of the cache is written.
  std::string cacheState() const {
    return work.must("find ~/cache -name '*.unit' -printf '%i %p\n' | sort");
  }

  Workspace work;
};

TEST_F(Frontend, AHeadersClassKeepsTheClosuresThatItHoldsApart) {
  work.write("job.h", R"(
    struct Job { virtual void run() {} };
    template <class F> struct Held : Job { Held(F f) : f(f) {} void run() override { f(); } F f; };
    template <class F> Job* hold(F f) { return new Held<F>(f); })");
  unit("a.cu", R"(#include "job.h"
    int main() { hold([] { take(1); })->run(); hold([] { take(2); })->run(); })");
  EXPECT_THAT(sizes(), ElementsAre(1, 2));
}

TEST_F(Frontend, CopiesOfAHeadersStaticFunctionKeepWhatDiffers) {
  work.write("common.h", R"(
    static size_t width() { return WIDTH; }
    static size_t twice() { return 2 * width(); }
    static size_t next() { static size_t count; return ++count; }
    static size_t ticket() { return next(); })");
  unit("a.cu", R"(#define WIDTH 10
    #include "common.h"
    void other();
    int main() { take(twice()); take(ticket()); take(ticket()); other(); })");
  unit("b.cu", R"(#define WIDTH 30
    #include "common.h"
    void other() { take(twice()); take(ticket()); })");
  EXPECT_THAT(sizes(), ElementsAre(20, 1, 2, 60, 1));
}

TEST_F(Frontend, LocalClassesOfOneNameKeepTheirOwnMethods) {
  work.write("base.h",
             "struct Step { virtual void run() = 0; };\ninline void go(Step& s) { s.run(); }\n");
  unit("a.cu", R"(#include "base.h"
    namespace { struct Own : Step { void run() override { take(100); } }; }
    static void local() { struct Own : Step { void run() override { take(7); } } own; go(own); }
    static void again() { struct Own : Step { void run() override { take(9); } } own; go(own); }
    void other();
    int main() { Own own; go(own); other(); local(); again(); })");
  unit("b.cu", R"(#include "base.h"
    namespace { struct Own : Step { void run() override { take(5000); } }; }
    void other() { Own own; go(own); })");
  EXPECT_THAT(sizes(), ElementsAre(100, 5000, 7, 9));
}

TEST_F(Frontend, ReadsWhatOnlyNvccAccepts) {
  unit("a.cu", R"(
    struct Field { using word = long; };
    template <class F, class W = class F::word> size_t width() { return sizeof(W); }
    __global__ void kernel() { __an_intrinsic_of_next_year(threadIdx.x); }
    __host__ __device__ int side() {
    #ifdef __CUDA_ARCH__
      return 1;
    #else
      return 2;
    #endif
    }
    void f() { take(width<Field>()); take(min(3, 4) + max(5u, 6u)); take(side()); })");
  EXPECT_THAT(sizes(), ElementsAre(8, 9, 2));
}

TEST_F(Frontend, AnErrorCostsOnlyItsFunction) {
  unit("a.cu",
       "void before() { take(1); }\n"
       "void broken() { cudaRemovedLastYear(); take(2); }\n"
       "void after() { take(3); }");
  const Outcome outcome = map();
  EXPECT_THAT(outcome, Exits(2, "a.cu:3"));
  EXPECT_THAT(sizesIn(outcome), testing::IsSupersetOf({1, 3}));
  EXPECT_EQ(Json::parse(outcome.out)["coverage"]["complete"], false);
}

TEST_F(Frontend, AMissingHeaderIsNamed) {
  unit("a.cu", "#include \"absent.h\"\nvoid f() { take(1); }");
  EXPECT_THAT(map(), Exits(2, "absent.h"));
}

TEST_F(Frontend, ACrashOfClangNamesItsUnitAndSparesTheOthers) {
  unit("a.cu", "void f() { take(1); }");
  unit("crashes.cu", "#pragma clang __debug crash\nvoid g() { take(2); }");
  const Outcome outcome = map();
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("crashes.cu"));
  EXPECT_THAT(sizesIn(outcome), ElementsAre(1));
}

TEST_F(Frontend, EncodingsAndLineEndsChangeNothing) {
  unit("a.cu",
       "// gr\xC3\xB6\xC3\x9F"
       "er\nvoid f(size_t n) {\n  take(n +\n 1);\n}\n");
  const std::string plain = map().out;
  work.write("a.cu",
             "\xEF\xBB\xBF#include \"take.h\"\r\n// gr\xF6\xDF"
             "er\r\nvoid f(size_t n) {\r\n  take(n +\r\n 1);\r\n}\r\n");
  EXPECT_THAT(plain, HasSubstr("n + 1"));
  EXPECT_EQ(map().out, plain);
}

TEST_F(Frontend, CallsThatNoEntryReachesAreListed) {
  unit("a.cu",
       "#if 0\nvoid old(void** d) { cudaMalloc(d, 1); }\n#endif\n"
       "template <class T> void unused(T** d) { cudaMallocHost(d, 2); }\n"
       "// cudaMalloc(d, 3) in a comment\nint main() { take(4); }");
  const Json json = Json::parse(map().out);
  std::vector<int> lines;
  for (const Json& call : json["coverage"]["unreached"]) lines.push_back(call["line"]);
  EXPECT_THAT(lines, ElementsAre(3, 5));
}

TEST_F(Frontend, TheCacheServesAnUnchangedUnit) {
  unit("a.cu", "void f() { take(1); }");
  const std::string cold = map().out;
  const std::string state = cacheState();
  EXPECT_THAT(state, Not(testing::IsEmpty()));
  work.must("touch a.cu");
  EXPECT_EQ(map().out, cold);
  EXPECT_EQ(cacheState(), state);
}

TEST_F(Frontend, TheCacheNoticesAHeaderOfTheSameSizeAndDate) {
  unit("a.cu", "#include \"size.h\"\nvoid f() { take(kSize); }");
  for (const int size : {1, 2}) {
    work.write("size.h", "const int kSize = " + std::to_string(size) + ";");
    work.must("touch -d 2020-01-01 size.h");
    EXPECT_THAT(sizes(), ElementsAre(size));
  }
}

TEST_F(Frontend, TheCacheNoticesFlagsAndAHeaderThatAppears) {
  unit("a.cu", "#include <size.h>\nvoid f() { take(kSize * SCALE); }");
  work.write("late/size.h", "const int kSize = 1;");
  work.write("early/other.h", "");
  EXPECT_THAT(sizes("-- -Iearly -Ilate -DSCALE=1"), ElementsAre(1));
  EXPECT_THAT(sizes("-- -Iearly -Ilate -DSCALE=3"), ElementsAre(3));
  work.write("early/size.h", "const int kSize = 5;");
  EXPECT_THAT(sizes("-- -Iearly -Ilate -DSCALE=3"), ElementsAre(15));
}

TEST_F(Frontend, ADamagedEntryOfTheCacheIsParsedAgain) {
  unit("a.cu", "void f() { take(1); }");
  const std::string cold = map().out;
  for (const std::string damage :
       {"truncate -s 0", "truncate -s -9", "sed -i s/cudaMalloc/cudaMallok/"}) {
    work.must("find ~/cache -name '*.unit' -exec " + damage + " {} +");
    EXPECT_EQ(map().out, cold) << damage;
  }
}

TEST_F(Frontend, RunsMayShareACacheAtOnce) {
  unit("a.cu", "void f() { take(1); }");
  work.must(R"(export VRAMSCOPE_CACHE_DIR=~/cache
               for i in 1 2 3 4; do vramscope map . --no-toolkit --format json -o ~/$i.json & done
               wait)");
  const std::string alone = map("--no-cache").out;
  EXPECT_EQ(work.must("cat ~/[1-4].json"), alone + alone + alone + alone);
}

TEST_F(Frontend, NoCacheWritesNone) {
  unit("a.cu", "void f() { take(1); }");
  EXPECT_THAT(sizes("--no-cache"), ElementsAre(1));
  EXPECT_EQ(work.shell("test -e ~/cache").status, 1);
}

TEST_F(Frontend, TheRealHeaderIsReadWhereItsStandInWillNotDo) {
  work.write("toolkit/include/cuda_runtime.h",
             "#include <" VRAMSCOPE_SOURCE_DIR "/data/cuda/cuda_runtime.h>\n");
  work.write("toolkit/include/crt/host_config.h", "");
  work.write("toolkit/include/cooperative_groups.h", "constexpr int kOnlyInTheRealOne = 48;\n");
  unit("code/a.cu", "#include <cooperative_groups.h>\nvoid f() { take(kOnlyInTheRealOne); }");
  const Outcome outcome = work.run("map code/a.cu --cuda-path toolkit --format json -- -I.");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(sizesIn(outcome), ElementsAre(48));
}

TEST_F(Frontend, TheBuiltInDeclarationsGiveTheToolkitsEvents) {
  if (work.shell("command -v nvcc").status != 0) GTEST_SKIP() << "there is no CUDA toolkit";
  for (const std::string program : {"tour", "analyzer/apis.cu"}) {
    const std::string command = R"(vramscope map "$SOURCE"/fixtures/)" + program + " --format json";
    EXPECT_EQ(Json::diff(Json::parse(work.must(command))["events"],
                         Json::parse(work.must(command + " --no-toolkit"))["events"])
                  .dump(),
              "[]");
  }
}

TEST_F(Frontend, UnitsThatShareTheirBeginningKeepTheirOwnMacrosAndErrors) {
  work.write("common.h", "#pragma once\n#include <vector>\n#include \"take.h\"\n");
  for (const std::string number : {"1", "2", "3", "4"})
    work.write("u" + number + ".cu", "#include \"common.h\"\n#ifndef SIZE\n#define SIZE " + number +
                                         "\n#endif\nvoid f" + number + "() { take(SIZE); }\n");
  EXPECT_THAT(sizes("--no-cache -j 1"), ElementsAre(1, 2, 3, 4));
  work.write("u2.cu", "#include \"common.h\"\nvoid f2() { missing(); }\n");
  const Outcome broken = map("--no-cache -j 1");
  EXPECT_THAT(broken, Exits(2, "u2.cu:2"));
  EXPECT_THAT(sizesIn(broken), ElementsAre(1, 3, 4));
}

// Where a shared parse fails, the unit is read alone, and only the time would tell.
TEST_F(Frontend, ASharedParseGoesOnWithAUnitThatIncludesItsNeighbour) {
  unit("a.cu", "void f() { take(1); }");
  const UnitRequest request{.file = work.root() / "a.cu", .directory = work.root()};
  InputFiles inputs;
  const std::optional<ir::Unit> read =
      parseShared(request, "", {}, inputs, [&] { return Sequel{request.file, {request.file}}; });
  ASSERT_TRUE(read.has_value());
  EXPECT_THAT(read.value_or(ir::Unit()).strings, testing::Contains("take"));
}

}  // namespace
}  // namespace vramscope::test
