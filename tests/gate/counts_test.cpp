// Proofs and examples of the gate, and what it says of locks, of Rust and of build scripts.

#include <nlohmann/json.hpp>

#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

using Json = nlohmann::json;

constexpr const char* kPrelude = R"(#include <cuda_runtime.h>
#include <pthread.h>
struct Guard {
  explicit Guard(pthread_mutex_t& mutex) : held(mutex) { pthread_mutex_lock(&held); }
  ~Guard() { pthread_mutex_unlock(&held); }
  pthread_mutex_t& held;
};
inline void take(size_t n) { void* p; cudaMalloc(&p, n); cudaFree(p); }
)";

class Counts : public testing::Test {
 protected:
  Outcome check(const std::string& file, const std::string& code, const std::string& from,
                const std::string& to, const std::string& options = "") const {
    work_.write(file, code);
    work_.commit();
    work_.replace(file, from, to);
    return work_.run("check . --no-toolkit --base HEAD --format json " + options);
  }

  Outcome inLock(const std::string& before, const std::string& after,
                 const std::string& options = "") const {
    return check("a.cpp",
                 kPrelude + ("static pthread_mutex_t gpu;\nvoid run(int n, int m, int* sums) {\n"
                             "Guard lock(gpu);\n" +
                             before + "\n}\n"),
                 before, after, options);
  }

  Outcome inRust(const std::string& before, const std::string& after) const {
    work_.write("Cargo.toml", "[package]\nname = \"jobs\"\n");
    work_.write("job.cpp",
                kPrelude + std::string(R"(extern "C" int job(size_t n) { take(n); return 0; })"));
    return check(
        "src/lib.rs",
        "static GPU: Mutex<()> = Mutex::new(());\nextern \"C\" { fn job(n: usize) -> i32; }\n"
        "pub fn serve(n: usize, hint: Option<i32>) {\nlet _guard = GPU.lock().unwrap();\n" +
            before + "\n}\n",
        before, after);
  }

  static Json firstChange(const Outcome& outcome) {
    return Json::parse(outcome.out)["changes"].at(0);
  }

  Workspace work_;
};

TEST_F(Counts, AnExampleHasTheInputsAndTheCountsOfTheWholeCall) {
  const Json witness =
      firstChange(inLock("take(1); for (int i = 1; i < n; ++i) take(2);",
                         "take(1); for (int i = 0; i < n; ++i) take(2);"))["witness"];
  const int n = witness["inputs"]["n"];
  EXPECT_GT(n, 0);
  EXPECT_EQ(witness["before"], n);
  EXPECT_EQ(witness["after"], n + 1);
}

TEST_F(Counts, LoopsMayBeFusedAndSplit) {
  const std::string one = "for (int i = 0; i < 2 * n; ++i) take(1);";
  const std::string two =
      "for (int i = 0; i < n; ++i) take(1); for (int i = 0; i < n; ++i) take(2);";
  EXPECT_EQ(inLock(one, two).status, 0);
  EXPECT_EQ(inLock(two, one).status, 0);
}

TEST_F(Counts, ATestOfTheCounterIsSummed) {
  const std::string loop = "for (int i = 0; i < n; ++i) if (i < ";
  EXPECT_EQ(inLock(loop + "100) take(1);", loop + "50) take(1);").status, 0);
  const Json witness =
      firstChange(inLock(loop + "100) take(1);", loop + "200) take(1);"))["witness"];
  EXPECT_EQ(witness["before"], 100);
  EXPECT_EQ(witness["after"], std::min(witness["inputs"]["n"].get<int>(), 200));
}

TEST_F(Counts, WhatOnlyEmptyWorkLeadsToIsNewAllTheSame) {
  EXPECT_EQ(inLock("take(n);", "take(n); if (n == 0) take(64);").status, 1);
}

TEST_F(Counts, HostWorkInsideTheLockIsListed) {
  const Outcome outcome = inLock("take(1);", "take(1);\nfor (int i = 0; i < m; ++i) sums[i] = i;");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(firstChange(outcome)["kind"], "host-work");
}

TEST_F(Counts, AMutexThatBecomesLocalProtectsNothing) {
  const Outcome outcome = check(
      "a.cpp",
      kPrelude +
          std::string("void run() { static pthread_mutex_t gpu{}; Guard lock(gpu); take(1); }"),
      "static pthread", "pthread");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(firstChange(outcome)["kind"], "lock-weakened");
}

TEST_F(Counts, RustsTestsAreCompared) {
  const auto guarded = [](const std::string& test) {
    return "if " + test + " { unsafe { job(n) }; }";
  };
  EXPECT_EQ(inRust(guarded("n > 4"), "if n <= 5 { return; } unsafe { job(n) };").status, 0);
  EXPECT_EQ(inRust(guarded("n > 4"), guarded("n > 3")).status, 1);
  EXPECT_NE(
      inRust("hint.unwrap_or_else(|| unsafe { job(n) });", "hint.unwrap_or(unsafe { job(n) });")
          .status,
      0);
}

TEST_F(Counts, ACallIntoACrateThatWrapsCudaIsUndecided) {
  EXPECT_THAT(inRust("let _ = n;", "cudarc::driver::result::malloc_sync(n);"),
              Exits(2, "calls `malloc_sync`"));
}

TEST_F(Counts, TheMacrosOfABuildScriptAreRead) {
  work_.write("Cargo.toml", "[package]\nname = \"jobs\"\n");
  work_.write("a.cu",
              kPrelude + std::string("static pthread_mutex_t gpu;\nvoid run() { Guard lock(gpu); "
                                     "take(1);\n#if CHECKS\ntake(2);\n#endif\n}"));
  EXPECT_EQ(
      check("build.rs",
            R"(fn main() { cc::Build::new().cuda(true).define("CHECKS", "0").compile("a"); })",
            "\"0\"", "\"1\"")
          .status,
      1);
}

TEST_F(Counts, AnAllocationInGoIsAGap) {
  work_.write("a.cpp", kPrelude + std::string("void run() { take(1); }"));
  EXPECT_THAT(check("main.go", "package main\nimport \"C\"\nfunc f() { mutex.Lock(); g() }\n",
                    "g()", "C.cudaMalloc(&p, 8)"),
              Exits(2, "Go is not read"));
}

TEST_F(Counts, TheHookComparesACleanTreeWithTheCommitBefore) {
  inLock("take(1);", "take(1); take(2);");
  work_.commit();
  EXPECT_EQ(work_.shell(R"(bash "$SOURCE/scripts/hook.sh" check . --no-toolkit)").status, 1);
}

}  // namespace
}  // namespace vramscope::test
