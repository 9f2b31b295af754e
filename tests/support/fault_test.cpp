#include "support/fault.h"

#include <gmock/gmock.h>
#include <llvm/Support/ErrorHandling.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdlib>
#include <stdexcept>
#include <thread>

namespace vramscope::test {
namespace {

using testing::ExitedWithCode;

constexpr unsigned kStackBytes = 1U << 20U;

int recurse(int depth) { return depth < 0 ? 0 : recurse(depth + 1) + depth; }

void during(const char* what, const std::function<void()>& action) {
  reportFaults();
  const Activity outer("mapping");
  const Activity inner(what);
  {
    const Activity over("doing what is done");
  }
  action();
}

TEST(FaultDeathTest, ACrashNamesTheInnermostActivityAndExitsTwo) {
  EXPECT_EXIT(during("adding", [] { std::raise(SIGFPE); }), ExitedWithCode(2),
              "internal error while adding, please report it: arithmetic fault");
  EXPECT_EXIT(during("asserting", std::abort), ExitedWithCode(2), "while asserting.*aborted");
  EXPECT_EXIT(during("lexing", [] { llvm::report_fatal_error("no way"); }), ExitedWithCode(2),
              "while lexing.*no way");
}

TEST(FaultDeathTest, AnOverflowedStackIsReportedOnAnyWorker) {
  EXPECT_EXIT(during("waiting", [] { Worker(kStackBytes, [] { recurse(0); }).join(); }),
              ExitedWithCode(2), "while waiting.*stack overflow");
}

TEST(FaultDeathTest, AnActivityServesAnyThread) {
  const auto count = [] {
    const Activity activity("counting");
    recurse(0);
  };
  EXPECT_EXIT(during("waiting", [&] { llvm::thread(std::optional(kStackBytes), count).join(); }),
              ExitedWithCode(2), "while counting");
  EXPECT_EXIT(during("waiting", [] { std::thread(std::abort).join(); }), ExitedWithCode(2),
              "internal error, please");
}

void allocateTooMuch() {
  void* volatile block = operator new(SIZE_MAX / 4);
  operator delete(block);
}

TEST(FaultDeathTest, RunningOutOfMemorySaysSo) {
  const auto saysSo = testing::AllOf(testing::HasSubstr("error: out of memory"),
                                     testing::Not(testing::HasSubstr("internal")));
  EXPECT_EXIT(during("adding", [] { std::thread(allocateTooMuch).join(); }), ExitedWithCode(2),
              saysSo);
  EXPECT_EXIT(during("lexing", [] { llvm::report_bad_alloc_error("no buffer"); }),
              ExitedWithCode(2), "out of memory while lexing");
  const auto startThread = [] {
    const rlimit little{kStackBytes, kStackBytes};
    setrlimit(RLIMIT_AS, &little);
    Worker(1024 * kStackBytes, [] {}).join();
  };
  EXPECT_EXIT(during("waiting", startThread), ExitedWithCode(2), saysSo);
  const auto asChild = [] {
    stopReportingFaults();
    allocateTooMuch();
  };
  EXPECT_EXIT(during("parsing", asChild), testing::KilledBySignal(SIGABRT), saysSo);
}

TEST(Fault, AFailedAllocationIsNoInternalError) {
  try {
    const Activity activity("counting");
    allocateTooMuch();
    FAIL();
  } catch (const std::exception& error) {
    EXPECT_THAT(describeFault(error), testing::StartsWith("out of memory while counting; try"));
  }
}

TEST(Fault, AnExceptionFromAWorkerNamesTheActivityThatItEnded) {
  std::string message;
  try {
    const Activity outer("mapping");
    Worker(kStackBytes, [] {
      const Activity inner("counting");
      throw std::out_of_range("no such node");
    }).join();
  } catch (const std::exception& error) {
    message = describeFault(error);
  }
  EXPECT_EQ(message, "internal error while counting, please report it: no such node");
}

}  // namespace
}  // namespace vramscope::test
