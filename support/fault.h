#pragma once

// Internal faults: crashes and unexpected exceptions, reported with what was being done.

#include <exception>
#include <functional>
#include <string>

#include <llvm/Support/thread.h>

namespace vramscope {

/// A note of what this thread and the workers that it starts are doing, as long as it lives. The
/// innermost one is named in the report of a fault.
class Activity {
 public:
  /// `what` follows "while": "analysing the entry main".
  explicit Activity(std::string what);
  ~Activity();
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;

  const std::string& what() const { return what_; }

 private:
  std::string what_;
  const Activity* outer_;
  unsigned depth_;
  int exceptions_ = std::uncaught_exceptions();
};

/// A thread with a stack of a given size, whose faults are reported as its starter's are. It must
/// end before the starter's current Activity does.
class Worker {
 public:
  Worker(unsigned stackBytes, std::function<void()> work);
  /// Waits for the thread, and drops what it threw.
  ~Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  /// Waits for the thread, and throws what it threw.
  void join();

 private:
  std::exception_ptr failure_;
  llvm::thread thread_;
};

/// From now on a crash, an abort or a fatal error of LLVM, on any thread, prints one line and ends
/// the program with status 2. So does a stack overflow on this thread, a Worker or in an Activity.
/// Running out of memory is reported as that, and not as a fault of the program.
void reportFaults();

/// For a child process whose parent reports how it ends: from now on each of those ends it by a
/// signal, and only a lack of memory prints a line.
void stopReportingFaults();

/// The message for an exception that nothing expected, with the Activity that it ended.
std::string describeFault(const std::exception& error);

}  // namespace vramscope
