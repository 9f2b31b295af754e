// Inputs that are wrong, and programs that are too large, end with a message.

#include <nlohmann/json.hpp>

#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

using Json = nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;

class Mapping : public testing::Test {
 protected:
  Outcome map(const std::string& code, const std::string& options = "") const {
    work.write("a.cu",
               "#include <cuda_runtime.h>\n"
               "static void take(size_t n) { void* d; cudaMalloc(&d, n); cudaFree(d); }\n" +
                   code);
    // The limit on CPU time turns a hang into a failure.
    return work.shell("ulimit -t 120; vramscope map a.cu --no-toolkit --format json " + options);
  }

  /// The warnings and gaps of a map that must have been written.
  std::string remarks(const std::string& code, const std::string& options = "") const {
    const Outcome outcome = map(code, options);
    if (outcome.out.empty()) return outcome.err;
    const Json json = Json::parse(outcome.out);
    return json["warnings"].dump() + json["coverage"]["gaps"].dump();
  }

  void expectIncomplete(const std::string& code, const std::string& options = "") const {
    const Outcome outcome = map(code, options);
    ASSERT_THAT(outcome.status, testing::AnyOf(0, 2)) << outcome.err;
    const Json json = Json::parse(outcome.out);
    EXPECT_EQ(json["coverage"]["complete"], false);
    EXPECT_THAT(json["coverage"]["gaps"].dump(), HasSubstr(R"("kind":"budget")"));
  }

  Workspace work;
};

TEST_F(Mapping, AMisspeltInputIsNamedWithItsNearMatch) {
  EXPECT_THAT(remarks("void f(int batch_size) { take(batch_size); }", "--set batch_sise=4"),
              AllOf(HasSubstr("batch_sise"), HasSubstr("batch_size")));
}

TEST_F(Mapping, ANegativeCountIsNamed) {
  EXPECT_THAT(remarks("void f(size_t count) { take(count); }", "--set count=-4"),
              AllOf(HasSubstr("count"), HasSubstr("-4")));
}

TEST_F(Mapping, ANegativeSizeIsNamed) {
  EXPECT_THAT(remarks("void f(int count) { take(count * sizeof(float)); }", "--set count=-4"),
              AllOf(HasSubstr("count"), HasSubstr("negative")));
}

TEST_F(Mapping, AValueThatDoesNotFitItsTypeIsNamed) {
  EXPECT_THAT(remarks("void f(short count) { take(count); }", "--set count=70000"),
              AllOf(HasSubstr("count"), HasSubstr("70000")));
}

TEST_F(Mapping, ADivisionByZeroIsNamed) {
  EXPECT_THAT(remarks("void f(int total, int parts) { take(total / parts); }",
                      "--set total=8 --set parts=0"),
              AllOf(HasSubstr("zero"), HasSubstr("parts")));
}

TEST_F(Mapping, AScenarioThatBreaksAnAssertionIsPointedOut) {
  EXPECT_THAT(
      remarks("#include <cassert>\nvoid f(int n) { assert(n < 10); take(n); }", "--set n=11"),
      HasSubstr("a.cu:4"));
}

TEST_F(Mapping, AMisspeltEntryIsAnError) {
  EXPECT_THAT(map("void render() { take(1); }", "--entry rendr"), Exits(2, "did you mean render"));
}

TEST_F(Mapping, APeakWithAnUnsetInputIsABoundThatNamesIt) {
  const Json peak =
      Json::parse(map("void f(size_t n) { void* d; cudaMalloc(&d, 100); take(n); cudaFree(d); }")
                      .out)["peak"]["device"];
  EXPECT_EQ(peak["bytes"], nullptr);
  EXPECT_EQ(peak["at_least"], 100);
  EXPECT_EQ(peak["missing"].dump(), R"(["n"])");
}

TEST_F(Mapping, EndlessRecursionEnds) {
  expectIncomplete("static void down(size_t n) { take(n); down(n + 1); }\nvoid f() { down(1); }");
}

TEST_F(Mapping, RecursionOnAnUnsetInputEnds) {
  EXPECT_THAT(remarks("static void sort(size_t n) { if (n < 2) return; take(n); sort(n / 2); "
                      "sort(n - n / 2); }\n"
                      "void f(size_t n) { sort(n); }"),
              HasSubstr("sort"));
}

/// `f40` reaches `take` by 2^40 call paths.
std::string doublingCalls() {
  std::string code = "static void f0() { take(1); }\n";
  for (int i = 1; i <= 40; ++i) {
    const std::string call = " f" + std::to_string(i - 1) + "();";
    code += "static void f" + std::to_string(i) + "() {" + call + call + " }\n";
  }
  return code;
}

TEST_F(Mapping, AnExponentialCallTreeSharesFunctionsAndKeepsItsBound) {
  const Json json = Json::parse(map(doublingCalls() + "int main() { f40(); take(77); }").out);
  EXPECT_EQ(json["coverage"]["gaps"].dump(), "[]");
  EXPECT_THAT(json["coverage"]["approximations"].dump(), HasSubstr(R"("kind":"shared")"));
  EXPECT_THAT(json["events"].dump(), AllOf(HasSubstr(R"("bytes":1,)"), HasSubstr(R"("bytes":77)")));
  EXPECT_EQ(json["peak"]["device"]["at_least"], 77);
  EXPECT_EQ(json["peak"]["device"]["at_most"], 77);
}

TEST_F(Mapping, TheGateSeesANewAllocationInASharedFunction) {
  const std::string caller =
      "#include <mutex>\nstatic std::mutex gpu;\n"
      "void serve() { std::lock_guard<std::mutex> guard(gpu); f40(); }\n";
  std::string calls = doublingCalls();
  ASSERT_THAT(map(calls + caller, "-o base.json"), Exits(0, ""));
  const std::string check = "check a.cu --no-toolkit --baseline base.json";
  map(calls + caller + "int unrelated(int x) { return x + 1; }");
  EXPECT_EQ(work.run(check).status, 0);
  calls.replace(calls.find("take(1);"), 0, "take(2); ");
  map(calls + caller);
  EXPECT_NE(work.run(check).status, 0);
}

TEST_F(Mapping, AnEntryThatIsTooLargeIsMappedInParts) {
  const Json json = Json::parse(map(R"(static void down(size_t n) { take(n); down(n + 1); }
    static void late() { take(77); }
    int main() { down(1); late(); })")
                                    .out);
  EXPECT_TRUE(std::ranges::any_of(json["events"], [](const Json& event) {
    return event["op"] == "alloc" && event["size"]["bytes"] == 77;
  }));
  EXPECT_EQ(json["peak"]["device"]["at_most"], nullptr);
}

TEST_F(Mapping, APoolShowsWhatItsCallersAskAndWhatItTakes) {
  work.write("vramscope.toml", R"([[allocator]]
function = "carve"
op = "alloc"
size = 0
suballocates = true
)");
  const Json json = Json::parse(map(R"(static char* arena;
    static size_t used;
    static void* carve(size_t bytes) {
      if (!arena) cudaMalloc(&arena, 4096);
      return arena + (used += bytes) - bytes;
    }
    int main() { void* rows = carve(100); void* sums = carve(28); })")
                                    .out);
  EXPECT_EQ(json["peak"]["device"]["at_most"], 4096);
  ASSERT_EQ(json["requests"].size(), 2);
  EXPECT_EQ(json["requests"][0]["size"]["bytes"], 100);
  EXPECT_EQ(json["requests"][1]["size"]["bytes"], 28);
}

TEST_F(Mapping, AnEntryThatSpendsItsBudgetKeepsItsBound) {
  std::string loops;
  for (int i = 0; i < 60; ++i) loops += "for (int i = 0; i < 2000; ++i) sum = sum * 3 + i;\n";
  const Json json = Json::parse(map("void slow(unsigned sum) { sum = 1;\n" + loops +
                                        "for (int i = 0; i < 5; ++i) take(77); }",
                                    "--limit run_steps=1000")
                                    .out);
  EXPECT_THAT(json["coverage"]["approximations"].dump(), HasSubstr(R"("kind":"skip")"));
  EXPECT_EQ(json["coverage"]["gaps"].dump(), "[]");
  EXPECT_EQ(json["peak"]["device"]["at_most"], 77);
}

TEST_F(Mapping, ASummaryLeavesOtherFieldsKnown) {
  const Json json = Json::parse(map(R"(struct Options { size_t bytes; long checksum; };
    static void digest(Options* options) {
      for (long i = 0; i < 100000000; ++i) options->checksum = options->checksum * 31 + i;
    }
    int main() { Options options{4096, 0}; digest(&options); take(options.bytes); })")
                                    .out);
  EXPECT_EQ(json["coverage"]["gaps"].dump(), "[]");
  EXPECT_EQ(json["peak"]["device"]["bytes"], 4096);
}

TEST_F(Mapping, AMisspeltLimitIsAnError) {
  EXPECT_THAT(map("void f() { take(1); }", "--limit host_step=5"), Exits(2, "host_steps"));
}

TEST_F(Mapping, AnInputWithARangeGivesBounds) {
  const Json peak = Json::parse(
      map("void f(int rows) { take(rows * 100); }", "--set rows=2..64").out)["peak"]["device"];
  EXPECT_EQ(peak["bytes"], nullptr);
  EXPECT_EQ(peak["at_least"], 200);
  EXPECT_EQ(peak["at_most"], 6400);
}

TEST_F(Mapping, ABareNameThatFitsSeveralInputsListsThem) {
  const std::string code =
      "struct Shape { size_t rows; };\n"
      "void f(const Shape& in, const Shape& out) { take(in.rows); take(out.rows); }";
  EXPECT_THAT(map(code, "--set rows=4"), AllOf(Exits(2, "in.rows"), Exits(2, "out.rows")));
  EXPECT_EQ(
      Json::parse(map(code, "--set in.rows=4 --set out.rows=9").out)["peak"]["device"]["bytes"], 9);
}

TEST_F(Mapping, WhatDecidesAnErrorIsComputed) {
  EXPECT_THAT(remarks(R"(#include <cstdlib>
    int main() {
      int sum = 0;
      for (int i = 0; i < 2000; ++i) sum += i % 7;
      if (sum > 20) exit(1);
      take(100);
    })"),
              HasSubstr("every path ends in an error"));
}

TEST_F(Mapping, APeakAsksForWhatTheCallerDecidesAndNotForChance) {
  const std::string code = R"(#include <cstdlib>
    void f(size_t rows) { if (rand() % 2) take(rows); })";
  const auto missing = [&](const std::string& options) {
    return Json::parse(map(code, options).out)["peak"]["device"]["missing"].dump();
  };
  EXPECT_EQ(missing(""), R"(["rows"])");
  EXPECT_EQ(missing("--set rows=8"), "null");
}

TEST_F(Mapping, ACallbackThatTheCommandLineNeverRegistersIsNotInThePeak) {
  const std::string code = R"(void on_frame(void (*)());
    static void draw() { take(9000); }
    int main(int argc, char**) { take(100); if (argc > 1) on_frame(draw); })";
  const auto most = [&](const std::string& arguments) {
    return Json::parse(map(code, "--args " + arguments).out)["peak"]["device"]["at_most"];
  };
  EXPECT_EQ(most("''"), 100);
  EXPECT_EQ(most("window"), nullptr);
}

TEST_F(Mapping, AnObjectKeepsItsClassThroughUnseenCode) {
  const Json json =
      Json::parse(map(R"(struct Layer { virtual size_t bytes() { return 1; } int id; };
    struct Dense : Layer { size_t bytes() override { return 77; } };
    void show(Layer*);
    int main() { Layer* layer = new Dense; show(layer); take(layer->bytes()); })",
                      "--host-only show")
                      .out);
  EXPECT_EQ(json["peak"]["device"]["at_most"], 77);
}

TEST_F(Mapping, LaunchesOnALargeManagedArrayComeToAnEnd) {
  const Json json = Json::parse(map(R"(__global__ void step(int*);
    int main() {
      int* cells;
      cudaMallocManaged(&cells, 40000);
      for (int i = 0; i < 10000; ++i) cells[i] = i;
      take(cells[5]);
      for (int i = 0; i < 100000; ++i) step<<<1, 1>>>(cells);
    })")
                                    .out);
  EXPECT_EQ(json["peak"]["device"]["at_most"], 40005);
}

TEST_F(Mapping, ALongLoopOfUnlikeTurnsGivesABoundAndSaysWhy) {
  const Json json = Json::parse(map(R"(#include <vector>
    void f() {
      std::vector<void*> batch;
      for (int i = 0; i < 100000; ++i) {
        void* d;
        cudaMalloc(&d, 10);
        batch.push_back(d);
        if (batch.size() < 64) continue;
        for (void* one : batch) cudaFree(one);
        batch.clear();
      }
    })")
                                    .out);
  EXPECT_EQ(json["peak"]["device"]["bytes"], nullptr);
  EXPECT_GE(json["peak"]["device"]["at_least"], 640);
  EXPECT_THAT(json["warnings"].dump(), HasSubstr("a.cu:6 is too long to run"));
}

TEST_F(Mapping, AnElementOfARangeForHasItsRangesName) {
  const Json json = Json::parse(
      map("#include <vector>\nstruct Job { int rows; };\n"
          "void f(const std::vector<Job>& jobs) { for (const Job& job : jobs) take(job.rows); }",
          "--set 'jobs.size()=3' --set 'jobs[i].rows=10'")
          .out);
  EXPECT_EQ(json["events"][0]["total_bytes"], 30);
}

TEST_F(Mapping, ALoopWithoutAnEndHasNoCount) {
  const Json json = Json::parse(map("void serve() { for (;;) take(8); }").out);
  EXPECT_EQ(json["events"][0]["count"], nullptr);
  EXPECT_EQ(json["peak"]["device"]["bytes"], 8);
}

TEST_F(Mapping, AFunctionOfThousandsOfBranchesIsMappedWhole) {
  constexpr size_t kBranches = 2000;
  std::string code = "void f(const int* wanted) {\n";
  for (size_t i = 1; i <= kBranches; ++i)
    code += "  if (wanted[" + std::to_string(i) + "]) take(" + std::to_string(i) + ");\n";
  const Json json = Json::parse(map(code + "}").out);
  EXPECT_EQ(json["coverage"]["gaps"].dump(), "[]");
  EXPECT_EQ(json["events"].size(), 2 * kBranches);
}

TEST_F(Mapping, AnExpressionOfThousandsOfTermsEnds) {
  std::string sum = "n";
  for (int i = 0; i < 20000; ++i) sum += " + n";
  const Outcome outcome = map("void f(size_t n) { take(" + sum + "); }", "--set n=2");
  EXPECT_THAT(outcome, testing::AnyOf(Exits(0, R"("bytes": 40002)"), Exits(2, "a.cu")));
}

}  // namespace
}  // namespace vramscope::test
