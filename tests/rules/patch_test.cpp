// `plan --patch` edits a program only where that is right for all its inputs.

#include <nlohmann/json.hpp>

#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

using Json = nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr uint64_t kMiB = 1U << 20U;
constexpr const char* kHead = R"(#include <cuda_runtime.h>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#define OK(call) do { if ((call) != cudaSuccess) exit(1); } while (0)
__global__ void fill(char* p) { p[0] = 1; }
__global__ void mix(char* p, const char* q) { p[0] += q[0]; }
constexpr size_t kBytes = 1 << 20;
)";
/// Two buffers that are never in use together.
constexpr const char* kStages = R"(int main(int argc, char**) {
  size_t n = kBytes;
  char *a, *b;
  OK(cudaMalloc(&a, n));
  OK(cudaMalloc(&b, n));  // The second.
  fill<<<1, 1>>>(a);
  cudaDeviceSynchronize();

  fill<<<1, 1>>>(b);
  OK(cudaFree(a));
  OK(cudaFree(b));
}
)";
/// `a` is idle while `b` is used.
constexpr const char* kIdle = R"(int main() {
  char *a, *b, *host = (char*)calloc(kBytes, 1), *other = (char*)calloc(kBytes, 1);
  OK(cudaMalloc(&a, kBytes));
  OK(cudaMemcpy(a, host, kBytes, cudaMemcpyHostToDevice));
  OK(cudaMalloc(&b, kBytes));
  fill<<<1, 1>>>(b);
  OK(cudaFree(b));
  fill<<<1, 1>>>(a);
  OK(cudaFree(a));
}
)";

class Patch : public testing::Test {
 protected:
  using Changes = std::vector<std::pair<std::string, std::string>>;

  /// Plans for a program with some changes, and applies the patch.
  Json patch(const char* program, const Changes& changes = {},
             const std::string& options = "") const {
    work_.write("a.cu", std::string(kHead) + program);
    for (const auto& [from, to] : changes) work_.replace("a.cu", from, to);
    return again(options);
  }
  Json again(const std::string& options = "") const {
    return Json::parse(work_.must(
        "vramscope plan a.cu --for peak --no-toolkit --args '' --format json --patch p.diff " +
        options + "; git apply --allow-empty --whitespace=nowarn p.diff"));
  }
  std::string source() const { return work_.read("a.cu"); }
  /// Why the steps for the two stages are left as advice; empty if the patch has any.
  std::string refusals(const Changes& changes) const {
    const Json plan = patch(kStages, changes);
    std::string all;
    for (const Json& step : plan["steps"]) all += step.value("why_advice", "") + "\n";
    for (const Json& left : plan["left"]) all += left.value("reason", "") + "\n";
    return work_.read("p.diff").empty() ? all : "";
  }
  static std::vector<std::string> kinds(const Json& plan) {
    std::vector<std::string> all;
    for (const Json& step : plan["steps"]) all.push_back(step["kind"]);
    return all;
  }

  Workspace work_;
};

TEST_F(Patch, MovesStatementsWithTheirChecksAndComments) {
  const Json plan = patch(kStages);
  EXPECT_EQ(plan["patch"]["peak"], kMiB);
  EXPECT_THAT(source(), testing::EndsWith(R"(  OK(cudaMalloc(&a, n));
  fill<<<1, 1>>>(a);
  cudaDeviceSynchronize();
  OK(cudaFree(a));
  OK(cudaMalloc(&b, n));  // The second.

  fill<<<1, 1>>>(b);
  OK(cudaFree(b));
}
)"));
  EXPECT_THAT(plan.dump(), HasSubstr(R"("kind":"share")"));
  work_.write("plan.json", plan.dump());
  work_.must(R"(/usr/bin/python3 -m jsonschema --base-uri "file://$SOURCE/schemas/" -i plan.json \
                  "$SOURCE/schemas/plan.schema.json")");
  EXPECT_THAT(again()["steps"], IsEmpty());
}

TEST_F(Patch, MovesACallWithTheStatementThatChecksItsResult) {
  const std::string check = "\n  if (e != cudaSuccess) return 1;";
  const auto with = [&](const std::string& from, const std::string& to) {
    return refusals({{"OK(cudaMalloc(&a, n));", "cudaError_t e = cudaMalloc(&a, n);" + check},
                     {"OK(cudaMalloc(&b, n));  // The second.", "e = cudaMalloc(&b, n);" + check},
                     {"OK(cudaFree(a));", "e = cudaFree(a);\n  OK(e);"},
                     {from, to}});
  };
  EXPECT_EQ(with("cudaDeviceSynchronize();", "e = cudaDeviceSynchronize();\n\n  OK(e);"), "");
  EXPECT_THAT(source(), HasSubstr("Synchronize();\n\n  OK(e);\n  e = cudaFree(a);\n  OK(e);\n"
                                  "  e = cudaMalloc(&b, n);" +
                                  check + "\n\n  fill"));
  // The result of the sync would be overwritten.
  EXPECT_THAT(
      with("cudaDeviceSynchronize();", "e = cudaDeviceSynchronize();\n  puts(\"\");\n  OK(e);"),
      HasSubstr("does more"));
  EXPECT_THAT(with("OK(cudaFree(b));", "cudaFree(b);\n  return e;"), HasSubstr("does more"));
  EXPECT_THAT(with("e = cudaFree(a);", "#ifndef KEEP\n  e = cudaFree(a);\n#endif"),
              HasSubstr("no plain cudaFree"));
}

TEST_F(Patch, KeepsTheFormatOfTheFile) {
  patch(
      kStages,
      {{"\n  ", "\n\t"}, {";\n\tOK(cudaFree(b));\n}\n", "; OK(cudaFree(b));\n}"}, {"\n", "\r\n"}});
  EXPECT_THAT(source(),
              testing::EndsWith("\r\n\tOK(cudaFree(a));\r\n\tOK(cudaMalloc(&b, n));  // The second."
                                "\r\n\r\n\tfill<<<1, 1>>>(b);\r\n\tOK(cudaFree(b));\r\n}"));
}

TEST_F(Patch, NamesFilesFromTheTopOfTheCheckoutAndTakesItsFileFromTheConfig) {
  work_.write("my src/a.cu", std::string(kHead) + kStages);
  work_.write("my src/vramscope.toml", "for = \"peak\"\npatch = \"p.diff\"\n");
  work_.commit();
  work_.must("cd 'my src'; vramscope plan . --no-toolkit --args ''; git apply p.diff");
  EXPECT_THAT(work_.must("git diff --stat"), HasSubstr("2 insertions(+), 2 deletions(-)"));
  EXPECT_THAT(work_.run("plan 'my src' --no-toolkit --patch 'my src/a.cu'"),
              Exits(2, "cannot write"));
}

TEST_F(Patch, DropsAnUnusedBufferWithItsDeclarator) {
  EXPECT_THAT(kinds(patch(kStages, {{"  fill<<<1, 1>>>(b);\n", ""}})), ElementsAre("drop"));
  EXPECT_THAT(source(), testing::AllOf(HasSubstr("char *a;"), Not(HasSubstr("(b)"))));
}

TEST_F(Patch, LeavesANullPointerToALoopThatFrees) {
  patch(kStages, {{"OK(cudaFree(a));\n  OK(cudaFree(b));", "for (char* p : {a, b}) cudaFree(p);"}});
  EXPECT_THAT(source(), HasSubstr("  OK(cudaFree(a));\n  a = nullptr;\n"));
}

TEST_F(Patch, KeepsTheWaitOfAFreeThatOtherWorkMayNeed) {
  patch(kStages, {{"fill<<<1, 1>>>(b);", "fill<<<1, 1, 0, cudaStreamPerThread>>>(b);"}});
  EXPECT_THAT(source(), HasSubstr("(b);\n  OK(cudaDeviceSynchronize());\n  OK(cudaFree(b));"));
}

TEST_F(Patch, DeclinesWhatOtherInputsOrFlagsWouldBreak) {
  const auto later = [&](const std::string& code, const std::string& early = "") {
    return refusals(
        {{"(b);\n", "(b);\n" + code + "\n"}, {"  cudaDeviceS", early + "\n  cudaDeviceS"}});
  };
  EXPECT_THAT(later("if (argc > 1) fill<<<1, 1>>>(a);"), HasSubstr("other inputs"));
  EXPECT_THAT(later("if (argc > 1) fill<<<1, 1>>>(half);", "char* half = a + 8;"),
              HasSubstr("other inputs"));
  EXPECT_THAT(later("if (argc > 1) { cudaFree(a); return 1; }"), HasSubstr("other inputs"));
  EXPECT_THAT(later("#ifdef DUMP\nfill<<<1, 1>>>(a);\n#endif"), HasSubstr("other inputs"));
  EXPECT_THAT(later("#ifdef DUMP\nfill<<<1, 1>>>(half);\n#endif", "char* half = a + 8;"),
              HasSubstr("other inputs or flags"));
  EXPECT_THAT(later("done:;", "if (argc > 1) goto done;"), HasSubstr("label"));
}

TEST_F(Patch, DeclinesABufferThatCodeOutOfSightCouldReach) {
  EXPECT_THAT(refusals({{"(a);\n", "(a);\n  last = a;\n"}, {"int main", "char* last;\nint main"}}),
              HasSubstr("global variable"));
  EXPECT_THAT(refusals({{"(a);\n", "(a);\n  long offset = a - (char*)&n;\n"}}),
              HasSubstr("out of sight"));
  EXPECT_THAT(refusals({{"(a);\n", "(a);\n  if (n == 0) n = a - (char*)&n;\n"}}),
              HasSubstr("distance"));
  EXPECT_THAT(refusals({{"fill<<<1, 1>>>(b)", "mix<<<1, 1>>>(b, b)"}}), HasSubstr("lint reports"));
}

TEST_F(Patch, DeclinesAStatementThatWouldMeanSomethingElse) {
  const auto between = [&](const std::string& code) {
    return refusals({{"(a);\n", "(a);\n" + code + "\n"}});
  };
  EXPECT_THAT(between("if (argc > 1) n = 0;"), HasSubstr("may change"));
  EXPECT_THAT(between("#ifdef HALF\nn /= 2;\n#endif"), HasSubstr("inactive"));
  EXPECT_THAT(between("size_t left, all; cudaMemGetInfo(&left, &all);"), HasSubstr("what is free"));
  EXPECT_THAT(refusals({{"(&b, n)", "(&b, kBytes)"},
                        {"(a);\n", "(a);\n const int kBytes = 1;\n"},
                        {"n = kBytes", "n = 1 << 20"}}),
              HasSubstr("something else"));
  EXPECT_THAT(refusals({{"OK(cudaFree(a));", "{ cudaFree(a); puts(\"freed\"); }"}}),
              HasSubstr("no plain cudaFree"));
  EXPECT_THAT(refusals({{"OK(cudaMalloc(&b, n));", "argc = cudaMalloc(&b, n); OK(argc);"}}),
              HasSubstr("does more"));
}

TEST_F(Patch, FollowsAPointerThatIsPassedByReference) {
  const auto through = [&](const std::string& body) {
    return refusals({{"fill<<<1, 1>>>(a)", "run(a)"},
                     {"int main", "char** kept;\ntemplate <class T> void run(T&& p) { " + body +
                                      " }\nint main"}});
  };
  EXPECT_EQ(through("fill<<<1, 1>>>(p);"), "");
  EXPECT_THAT(through("fill<<<1, 1>>>(p); kept = &p;"), HasSubstr("known by its address"));
}

TEST_F(Patch, SaysWhatStandsInTheWay) {
  EXPECT_THAT(refusals({{"  char *a, *b;\n", ""}, {"int main", "char *a, *b;\nint main"}}),
              HasSubstr("no local variable"));
  EXPECT_THAT(
      refusals({{"OK(cudaMalloc(&b, n))", "take(&b, n)"},
                {"int main", "void take(char** p, size_t n) { OK(cudaMalloc(p, n)); }\nint main"}}),
      HasSubstr("`take` allocates it"));
  // Both uses are in one statement, so the patched code would not have the promised peak.
  EXPECT_THAT(refusals({{"fill<<<1, 1>>>(a);", "{ fill<<<1, 1>>>(a); fill<<<1, 1>>>(b); }"},
                        {"\n  fill<<<1, 1>>>(b);", ""},
                        {"second.\n", "second.\n  puts(\"\");\n"}}),
              HasSubstr("leaves a peak of 2 MiB"));
}

TEST_F(Patch, LeavesAProgramWhoseKernelMayWaitForTheHost) {
  for (const std::string call : {"cudaMallocHost", "cudaMallocManaged"})
    EXPECT_THAT(
        refusals({{"  fill<<<1, 1>>>(a);\n",
                   "char* flag; " + call + "(&flag, 1);\nspin<<<1, 1>>>(a, flag);\n*flag = 1;\n"},
                  {"int main",
                   "__global__ void spin(char* p, volatile char* q) { while (!*q) {} *p = 1; }\n"
                   "int main"}}),
        HasSubstr("waiting for the host"));
}

TEST_F(Patch, AnUploadMovesWhileItsSourceStaysTheSame) {
  const auto with = [&](const std::string& code) {
    return patch(kIdle, {{"  OK(cudaFree(b));", code + "\n  OK(cudaFree(b));"},
                         {"int main", "void set(char* p) { p[0] = 1; }\nint main"}});
  };
  EXPECT_THAT(kinds(with("set(other);")), ElementsAre("fill-later"));
  EXPECT_THAT(
      source(),
      HasSubstr("OK(cudaFree(b));\n  OK(cudaMalloc(&a, kBytes));\n  OK(cudaMemcpy(a, host"));
  for (const char* code :
       {"host[0] = 1;", "set(host);", "other = host; set(other);", "free(host);",
        "strtok(nullptr, \" \");", "cudaMemcpy(host, b, 1, cudaMemcpyDeviceToHost);"}) {
    const Json plan = with(code);
    EXPECT_THAT(kinds(plan), ElementsAre("park")) << code;
    EXPECT_EQ(plan["lowest"]["bytes"], 2 * kMiB) << code;
  }
}

TEST_F(Patch, ParksAnIdleBufferUnlessItsAddressIsKept) {
  const Changes used{{"  OK(cudaMalloc(&b", "  fill<<<1, 1>>>(a);\n  OK(cudaMalloc(&b"}};
  const Json plan = patch(kIdle, used);
  EXPECT_EQ(plan["floor"]["bytes"], kMiB);
  EXPECT_EQ(plan["patch"]["peak"], kMiB);
  EXPECT_GT(plan["steps"][0]["costs_seconds"], 0);
  EXPECT_THAT(source(), HasSubstr("OK(cudaMemcpy(a, a_parked, kBytes, cudaMemcpyHostToDevice));"));

  const Json kept = patch(
      kIdle, {{"  OK(cudaMalloc(&b", "  char* same = a;\n  fill<<<1, 1>>>(a);\n  OK(cudaMalloc(&b"},
              {"(a);\n  OK(cudaFree(a", "(same);\n  OK(cudaFree(a"}});
  EXPECT_THAT(kept["steps"][0].value("why_advice", ""), HasSubstr("other names"));
}

TEST_F(Patch, ABudgetTakesNoMoreStepsThanItNeeds) {
  const Changes more{
      {"  OK(cudaMalloc(&b",
       "  fill<<<1, 1>>>(a);\n  char* c;\n  OK(cudaMalloc(&c, kBytes));\n  OK(cudaMalloc(&b"},
      {"  OK(cudaFree(a));", "  OK(cudaFree(a));\n  OK(cudaFree(c));"}};
  EXPECT_THAT(kinds(patch(kIdle, more, "--budget 3MiB")), IsEmpty());
  EXPECT_THAT(kinds(patch(kIdle, more, "--budget 2MiB")), ElementsAre("drop"));
  EXPECT_THAT(kinds(patch(kIdle, more, "--budget 1MiB")), ElementsAre("drop", "park"));
  EXPECT_THAT(work_.run("plan a.cu --for peak --no-toolkit --args '' --budget 1KiB"),
              Exits(1, "No steps"));
}

}  // namespace
}  // namespace vramscope::test
