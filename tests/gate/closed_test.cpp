// The gate on code that the map does not show as plain events: gaps, limits, inactive branches,
// functions beside the entries, and conditions.

#include <gmock/gmock.h>

#include <string>
#include <utility>
#include <vector>

#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

constexpr const char* kPrelude = R"(#include <cuda_runtime.h>
#include <pthread.h>
static pthread_mutex_t gpu_mutex, log_mutex;
struct Guard {
  explicit Guard(pthread_mutex_t& mutex) : held(mutex) { pthread_mutex_lock(&held); }
  ~Guard() { pthread_mutex_unlock(&held); }
  pthread_mutex_t& held;
};
static void take(size_t n) {
  void* p;
  cudaMalloc(&p, n);
  cudaFree(p);
}
)";

/// One program, and what the gate says to edits of it.
class Closed : public testing::Test {
 protected:
  void given(const std::string& code, std::string options = "--entry run") {
    code_ = kPrelude + code;
    options_ = " --no-toolkit --lock gpu_lock " + std::move(options);
    work_.write("a.cpp", code_);
    work_.commit();
  }

  Outcome edit(const std::string& from, const std::string& to,
               const std::string& against = "--base HEAD") const {
    work_.write("a.cpp", code_);
    work_.replace("a.cpp", from, to);
    return work_.run("check . --format text " + against + options_);
  }

  Workspace work_;
  std::string code_;
  std::string options_;
};

const auto kPasses = Exits(0, "passed");

TEST_F(Closed, AnOldGapMayNotBeReachedMoreOften) {
  given(R"(void plugin(int);
static void step() { plugin(1); }
static void warm() { plugin(2); }
void run(int n) {
  static bool ready;
  Guard gpu_lock(gpu_mutex);
  if (n > 4) step();
  if (!ready) warm();
  ready = true;
}
)");
  const auto stops = Exits(2, "comes more often to `plugin`");
  EXPECT_THAT(edit("ready = true;", "ready = true; step();"), stops);
  EXPECT_THAT(edit("if (n > 4) step", "for (int i = 4; i < n; ++i) step"), stops);
  EXPECT_THAT(edit("n > 4", "n > 3"), stops);
  EXPECT_THAT(edit("ready = true;", ""), stops);
  EXPECT_THAT(edit("n > 4", "n > 5"), kPasses);
  EXPECT_THAT(edit("step", "advance"), kPasses);
  EXPECT_THAT(edit("if (n > 4) step();", "if (n > 4) plugin(1);"), kPasses);
}

TEST_F(Closed, AnUnknownTargetMayBeAnyCallbackThatFits) {
  given(R"(static void (*hook)(int);
static void (*other)(int);
static void (*idle)();
static void quiet(int) { /*fits*/ }
static void unfit() { /*unfit*/ }
void install() { hook = other = quiet; idle = unfit; }
void run() {
  Guard gpu_lock(gpu_mutex);
  hook(1);
}
)");
  EXPECT_THAT(edit("/*fits*/", "take(8);"), Exits(2, "Behind `hook`"));
  EXPECT_THAT(edit("hook(1)", "other(1)"), Exits(2, "New code inside `gpu_lock`"));
  EXPECT_THAT(edit("/*unfit*/", "take(8);"), kPasses);
  EXPECT_THAT(edit("hook", "notify"), kPasses);
}

TEST_F(Closed, UnseenCodeMayCallWhatWasRegistered) {
  given(R"(void enrol(void (*)());
void fire();
static void listener() { /*listener*/ }
void start() { enrol(listener); }
void run() {
  /*outside*/
  Guard gpu_lock(gpu_mutex);
  fire();
}
)");
  EXPECT_THAT(edit("/*listener*/", "take(8);"), Exits(2, "Behind `fire`"));
  EXPECT_THAT(edit("/*outside*/", "take(8);"), kPasses);
}

TEST_F(Closed, ALimitHidesNothingInsideALock) {
  std::string code = "static void f0() { take(1); }\n";
  for (int i = 1; i < 14; ++i) {
    const std::string call = "f" + std::to_string(i - 1) + "(); ";
    code.append("static void f" + std::to_string(i) + "() { ").append(call + call + "}\n");
  }
  given(code + R"(static void inner() { take(2); }
static void outer() { inner(); }
void run() {
  f13();
  { Guard gpu_lock(gpu_mutex); outer(); }
  /*after*/
}
void locks() { Guard gpu_lock(gpu_mutex); }
)",
        "--entry run --entry locks");
  EXPECT_THAT(edit("outer(); }", "outer(); outer(); }"), Exits(1, "New allocation `p`"));
  EXPECT_THAT(edit("/*after*/", "outer();"), kPasses);
}

TEST_F(Closed, AnAllocationInLockedTextFailsWhereNoRunGoes) {
  given(R"(void run() {
  { Guard gpu_lock(gpu_mutex); take(1); }
  const bool captures = false;
  if (captures) {
    Guard gpu_lock(gpu_mutex);
    /*dead*/
  }
}
)");
  EXPECT_THAT(edit("/*dead*/", "void* p; cudaMalloc(&p, 8);"),
              Exits(1, "New call of `cudaMalloc`"));
  EXPECT_THAT(edit("/*dead*/", "take(8);"), Exits(2, "`cudaMalloc` may allocate"));
}

TEST_F(Closed, AReportThatEndsTheProgramIsNoPartOfALock) {
  given(R"(#include <cstdlib>
void note(int);
[[noreturn]] static void die(int code) { note(code); /*dying*/ abort(); }
[[noreturn]] static void serve() { for (;;) note(0); }
[[noreturn]] static void refuse() { note(1); throw 1; }
[[noreturn]] void raise_retry();
[[noreturn]] static void retry() { note(1); raise_retry(); }
[[noreturn]] static void work() { note(1); exit(0); }
[[noreturn]] static void last() { { Guard gpu_lock(gpu_mutex); /*last*/ } pthread_exit(nullptr); }
void run(int n) {
  if (n == 0) last();
  Guard gpu_lock(gpu_mutex);
  if (n == 1) die(1);
  /*more*/
}
)");
  EXPECT_THAT(edit("/*more*/", "if (n == 2) die(2);"), kPasses);
  EXPECT_THAT(edit("/*dying*/", "take(8);"), Exits(1, "New allocation"));
  EXPECT_THAT(edit("/*more*/", "if (n == 2) serve();"), Exits(2, "`note`"));
  EXPECT_THAT(edit("/*more*/", "if (n == 2) refuse();"), Exits(2, "`note`"));
  EXPECT_THAT(edit("/*more*/", "if (n == 2) retry();"), Exits(2, "`note`"));
  EXPECT_THAT(edit("/*more*/", "if (n == 2) work();"), Exits(2, "`note`"));
  EXPECT_THAT(edit("/*last*/", "note(2);"), Exits(2, "`note`"));
}

TEST_F(Closed, OfALargeProgramOnlyWhatAChangeTouchesIsMapped) {
  std::string code = "static void f0() { take(1); }\n";
  for (int i = 1; i <= 20; ++i) {
    const std::string call = "f" + std::to_string(i - 1) + "(); ";
    code.append("static void f" + std::to_string(i) + "() { ").append(call + call + "}\n");
  }
  given(code + R"(void large() { f20(); }
static void* cache;
static void fill() { if (cache == nullptr) cudaMalloc(&cache, 64); }
void cached() { fill(); take(3); }
void report(const char* file, int line);
void checked() { take(5000); report(__FILE__, __LINE__); }
static void quiet() { /*callback*/ }
static void (*hook)();
void install() { hook = quiet; }
static void step() { /*step*/ }
void run() { Guard gpu_lock(gpu_mutex); take(2); step(); hook(); }
/*file*/
)",
        "");
  EXPECT_THAT(edit("/*file*/", "int more(int x) { return x; }"), Exits(0, "at least 2 B after"));
  // Another folder and other lines do not make `checked` count as changed.
  EXPECT_THAT(edit("void large", "\nvoid large"), Exits(0, "at least 2 B after"));
  EXPECT_THAT(edit("/*file*/", "", "--base HEAD --fail-on new-sync"),
              testing::AllOf(kPasses, testing::Not(Exits(0, "left out"))));
  EXPECT_THAT(edit("/*step*/", "take(8);"), Exits(1, "New allocation"));
  EXPECT_THAT(edit("/*callback*/", "take(8);"), Exits(2, "Behind `hook`"));
  EXPECT_THAT(edit("if (cache == nullptr) ", ""), Exits(1, "phase-changed"));
}

TEST_F(Closed, AMutexIsGuardedHoweverItIsTaken) {
  given(R"(#include <mutex>
static std::mutex card, table;
static std::mutex& theCard() { return card; }
void plain() { std::lock_guard<std::mutex> gpu_lock(card); take(1); }
void both() { std::scoped_lock all(table, card); /*both*/ }
void found() { std::lock_guard<std::mutex> lock(theCard()); /*found*/ }
static void inner() { std::lock_guard<std::mutex> lock(card); /*nested*/ }
void nested() { std::lock_guard<std::mutex> lock(table); inner(); /*beside*/ }
)",
        "--lock card");
  for (const char* place : {"/*both*/", "/*found*/", "/*nested*/"})
    EXPECT_THAT(edit(place, "take(8);"), Exits(1, "New allocation")) << place;
  EXPECT_THAT(edit("/*beside*/", "take(8);"), kPasses);
}

TEST_F(Closed, InactiveBranchesCountInsideALock) {
  given(R"(#define SCRATCH(n) take(n)
template <class T> struct Unused { Unused() { take(sizeof(T)); } };
static void helper() {
  /*helper*/
}
void run() {
  /*outside*/
  Guard gpu_lock(gpu_mutex);
  helper();
#ifdef OLD
  take(4);
#endif
  /*inside*/
}
/*file*/
)");
  const auto inactive = [](const std::string& code) {
    return "\n#ifdef NEW\n" + code + "\n#endif\n";
  };
  const auto stops = Exits(2, "inactive #if branch");
  EXPECT_THAT(edit("/*inside*/", inactive("SCRATCH(8);")), stops);
  EXPECT_THAT(edit("/*helper*/", inactive("Unused<int> table;")), stops);
  EXPECT_THAT(
      edit("/*file*/", inactive("void more() { pthread_mutex_lock(&gpu_mutex); take(8); }")),
      stops);
  EXPECT_THAT(edit("/*outside*/", inactive("take(8);")), kPasses);
  EXPECT_THAT(edit("/*inside*/", inactive("printf(\"locked\");")), kPasses);
  EXPECT_THAT(edit("/*inside*/", inactive("take(8);  // vramscope: allow(alloc-under-lock) rare")),
              kPasses);
  EXPECT_THAT(edit("take", "borrow"), kPasses);
}

constexpr const char* kBesideTheEntry = R"(void run() { Guard gpu_lock(gpu_mutex); take(1); }
void other(int n) {
  Guard gpu_lock(gpu_mutex);
  if (n > 0) take(2);
  /*other*/
}
void logs() { Guard log_lock(log_mutex); /*logs*/ }
)";

TEST_F(Closed, AChangedFunctionThatTakesTheLockIsAnEntry) {
  given(kBesideTheEntry);
  EXPECT_THAT(edit("/*other*/", "take(8);"), Exits(1, "New allocation"));
  EXPECT_THAT(edit("if (n > 0) ", ""), Exits(1, "count-changed"));
  EXPECT_THAT(edit("/*logs*/", "take(8);"), kPasses);
  EXPECT_THAT(edit("other(", "another("), kPasses);
}

TEST_F(Closed, ABaselineKnowsTheLockedCodeBesideItsEntries) {
  given(kBesideTheEntry);
  work_.must("vramscope map . --format json -o map.json" + options_);
  const std::string stored = "--baseline map.json";
  EXPECT_THAT(edit("/*other*/", "take(8);", stored), Exits(2, "`gpu_lock` in `other`"));
  EXPECT_THAT(edit("/*logs*/", "take(8);", stored), kPasses);
  EXPECT_THAT(edit("other(", "another(", stored), kPasses);
}

TEST_F(Closed, AnOldAllocationMayNotRunForMoreInputs) {
  given(R"(void run(size_t count, size_t rows, bool wide, bool lazy) {
  Guard gpu_lock(gpu_mutex);
  if (wide) take(1); else take(2);
  for (size_t i = 0; i < rows; ++i) take(3);
  if (count < 100) return;
  if (!lazy) take(4);
}
)");
  const auto stops = Exits(1, "count-changed");
  EXPECT_THAT(edit("if (count < 100) return;", ""), stops);
  EXPECT_THAT(edit("count < 100", "count < 99"), stops);
  EXPECT_THAT(edit("!lazy", "lazy"), stops);
  EXPECT_THAT(edit("!lazy", "!wide"), stops);
  EXPECT_THAT(edit("i < rows", "i < rows + rows / 4"), stops);
  EXPECT_THAT(edit("count < 100", "count < 101 || wide"), kPasses);
  EXPECT_THAT(edit("i < rows", "i < rows / 2"), kPasses);
  EXPECT_THAT(edit("if (wide) take(1)", "if (!wide) take(1)"), kPasses);
  EXPECT_THAT(edit("count", "items"), kPasses);
  EXPECT_THAT(edit("run(size_t count", "run(int, size_t count"), kPasses);
}

TEST_F(Closed, AnAllowCoversOnlyWhatItWasWrittenFor) {
  given(R"(static void grab(size_t n) {
  take(n);  // vramscope: allow(alloc-under-lock) needed
}
void run() {
  Guard gpu_lock(gpu_mutex);
  grab(1);
  /*more*/
}
)");
  EXPECT_THAT(edit("/*more*/", "grab(8);"), Exits(1, "New allocation"));
  EXPECT_THAT(edit("grab(1);", "for (int i = 0; i < 3; ++i) grab(1);"), Exits(1, "count-changed"));
  EXPECT_THAT(edit("/*more*/", "grab(8);  // vramscope: allow(alloc-under-lock) needed"), kPasses);
  EXPECT_THAT(edit("/*more*/", "grab(8);\ntake(9);  // vramscope: allow(alloc-under-lock) needed"),
              Exits(1, "New allocation"));
}

}  // namespace
}  // namespace vramscope::test
