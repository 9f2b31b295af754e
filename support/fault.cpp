#include "support/fault.h"

#include <llvm/Support/ErrorHandling.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <new>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

namespace vramscope {
namespace {

constexpr int kFaultStatus = 2;
constexpr size_t kSignalStackBytes = 128U << 10U;
constexpr std::string_view kFault = "internal error";
constexpr std::string_view kPlea = ", please report it: ";

constexpr std::string_view kNoMemory = "out of memory";
constexpr std::string_view kRemedy =
    "; try a lower -j, fewer entries with --entry, or a higher limit on memory";
/// How LLVM says that a thread got no stack.
constexpr std::string_view kNoThread = "pthread_create failed";

constexpr auto kSignals = std::to_array<std::pair<int, std::string_view>>({
    {SIGSEGV, "segmentation fault or stack overflow"},
    {SIGBUS, "bus error"},
    {SIGFPE, "arithmetic fault"},
    {SIGILL, "illegal instruction"},
    {SIGTRAP, "trap"},
    {SIGABRT, "aborted"},
});

thread_local const Activity* current = nullptr;
bool isChild = false;

/// The innermost activity that an exception has ended. It may be caught on another thread.
struct {
  std::mutex mutex;
  std::string what;
  unsigned depth = 0;
} interrupted;

/// Where a handler runs when the thread's own stack is used up. A sanitizer may have made one.
class SignalStack {
 public:
  SignalStack() {
    stack_t known{};
    if (sigaltstack(nullptr, &known) != 0 || (known.ss_flags & SS_DISABLE) == 0) return;
    memory_.resize(kSignalStackBytes);
    const stack_t stack{.ss_sp = memory_.data(), .ss_size = memory_.size()};
    sigaltstack(&stack, nullptr);
  }
  ~SignalStack() {
    const stack_t none{.ss_flags = SS_DISABLE};
    if (!memory_.empty()) sigaltstack(&none, nullptr);
  }
  SignalStack(const SignalStack&) = delete;
  SignalStack& operator=(const SignalStack&) = delete;

 private:
  std::vector<char> memory_;
};

void provideSignalStack() { thread_local const SignalStack kStack; }

/// Calls only what is safe in a signal handler, and allocates nothing.
void report(std::string_view what, std::string_view advice, std::string_view cause = {}) {
  // Two threads may run into one fault; the first reports it.
  static std::atomic_flag dying;
  while (dying.test_and_set()) pause();
  const auto print = [](std::string_view text) {
    std::ignore = write(STDERR_FILENO, text.data(), text.size());
  };
  print("vramscope: error: ");
  print(what);
  if (current != nullptr) {
    print(" while ");
    print(current->what());
  }
  print(advice);
  print(cause);
  print("\n");
}

[[noreturn]] void die(std::string_view cause) {
  report(kFault, kPlea, cause);
  _exit(kFaultStatus);
}

/// A child ends by a signal, which is how its parent learns that it failed.
[[noreturn]] void dieOfNoMemory(std::string_view what = kNoMemory) {
  report(what, kRemedy);
  if (isChild) std::abort();
  _exit(kFaultStatus);
}

/// Z3 has an exception of its own for that.
bool meansNoMemory(const std::exception& error) {
  return dynamic_cast<const std::bad_alloc*>(&error) != nullptr || error.what() == kNoMemory;
}

/// An exception that meets a `noexcept` or leaves a thread comes here.
[[noreturn]] void onTerminate() {
  try {
    if (std::current_exception()) throw;
  } catch (const std::exception& error) {
    if (meansNoMemory(error)) dieOfNoMemory();
    if (!isChild) die(error.what());
  } catch (...) {
    if (!isChild) die("an exception of an unknown type");
  }
  std::abort();
}

void onFatalError(void* /*data*/, const char* reason, bool /*crashDialog*/) {
  if (std::string_view(reason).starts_with(kNoThread)) dieOfNoMemory("out of memory or of threads");
  if (!isChild) die(reason);
  // Clang's own faults are the parent's to report, with the unit that caused them.
  std::abort();
}

void onSignal(int number) {
  for (const auto& [known, cause] : kSignals)
    if (known == number) die(cause);
}

void handleSignals(void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_ONSTACK;
  sigfillset(&action.sa_mask);
  for (const auto& [number, cause] : kSignals) sigaction(number, &action, nullptr);
}

}  // namespace

Activity::Activity(std::string what)
    : what_(std::move(what)), outer_(current), depth_(outer_ != nullptr ? outer_->depth_ + 1 : 0) {
  provideSignalStack();
  current = this;
}

Activity::~Activity() {
  current = outer_;
  if (std::uncaught_exceptions() == exceptions_) return;
  const std::scoped_lock lock(interrupted.mutex);
  if (depth_ < interrupted.depth) return;
  interrupted.what = std::move(what_);
  interrupted.depth = depth_;
}

Worker::Worker(unsigned stackBytes, std::function<void()> work)
    : thread_(std::optional(stackBytes), [this, inherited = current, work = std::move(work)] {
        provideSignalStack();
        current = inherited;
        try {
          work();
        } catch (...) {
          failure_ = std::current_exception();
        }
      }) {}

Worker::~Worker() {
  if (thread_.joinable()) thread_.join();
}

void Worker::join() {
  thread_.join();
  if (failure_) std::rethrow_exception(failure_);
}

void reportFaults() {
  provideSignalStack();
  handleSignals(onSignal);
  std::set_terminate(onTerminate);
  llvm::install_fatal_error_handler(onFatalError);
  llvm::install_bad_alloc_error_handler(
      [](void* /*data*/, const char* /*reason*/, bool /*crashDialog*/) { dieOfNoMemory(); });
}

void stopReportingFaults() {
  handleSignals(SIG_DFL);
  isChild = true;
  std::set_new_handler([] { dieOfNoMemory(); });
}

std::string describeFault(const std::exception& error) {
  const std::scoped_lock lock(interrupted.mutex);
  const bool noMemory = meansNoMemory(error);
  std::string message(noMemory ? kNoMemory : kFault);
  if (!interrupted.what.empty()) message += " while " + std::exchange(interrupted.what, {});
  interrupted.depth = 0;
  return noMemory ? message.append(kRemedy) : message.append(kPlea) + error.what();
}

}  // namespace vramscope
