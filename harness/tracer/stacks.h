#pragma once

// Call stacks as module and offset, to be symbolised later and elsewhere.

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "record.h"

namespace vramscope::tracer {

/// The path of the running program.
std::string programPath();

class Stacks {
 public:
  explicit Stacks(const TraceFile& file) : file_(file) {}

  /// The number of the calling thread's stack, from where it enters CUDA outwards. A stack or
  /// module that is new is written to the trace first.
  size_t capture();

 private:
  std::string describe(const std::vector<void*>& addresses);

  const TraceFile& file_;
  std::mutex mutex_;
  std::map<std::vector<void*>, size_t> stacks_;
  std::map<std::string, size_t> modules_;
};

}  // namespace vramscope::tracer
