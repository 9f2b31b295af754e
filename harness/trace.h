#pragma once

// A recorded run, as plain data. docs/confirm.md describes the file.

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/map.h"

namespace vramscope::harness {

struct Module {
  std::string path;
  std::string buildId;
};

struct Address {
  size_t module = 0;  ///< An index into Trace::modules.
  uint64_t offset = 0;
};

/// What an address, or a call inlined at it, stands for. `file` is empty without debug lines.
struct SourceFrame {
  std::string file;
  unsigned line = 0;
  std::string function;
};

/// Both lists start at the innermost frame.
struct Stack {
  std::vector<Address> addresses;
  std::vector<SourceFrame> frames;  ///< Empty until the stack is symbolised.
};

struct Call {
  Op op = Op::Alloc;
  std::string api;
  Space space = Space::None;
  uint64_t bytes = 0;
  uint64_t unpaddedBytes = 0;  ///< Of pitched memory; else 0.
  uint64_t address = 0;
  Direction direction = Direction::None;  ///< As the call names it, else as its pointers show.
  Direction actualDirection = Direction::None;  ///< As its pointers show.
  HostMemory hostMemory = HostMemory::None;
  uint64_t result = 0;
  uint64_t gpu = 0;
  uint64_t thread = 0;
  uint64_t start = 0;  ///< Nanoseconds since its process was first traced.
  uint64_t duration = 0;
  size_t process = 0;  ///< An index into Trace::programs.
  size_t stack = 0;    ///< An index into Trace::stacks.

  bool isStreamOrdered() const { return api.find("Async") != std::string::npos; }
};

struct Device {
  std::string name;
  std::map<std::string, uint64_t> properties;  ///< By their names in cudaDeviceProp.
};

struct Trace {
  std::vector<std::string> programs;  ///< One for each process that used CUDA.
  std::vector<Device> devices;
  std::vector<Module> modules;
  std::vector<Stack> stacks;
  std::vector<Call> calls;
  /// What the driver showed as used, on the fullest card: at first, and at most.
  uint64_t firstUsed = 0;
  uint64_t mostUsed = 0;
  std::vector<std::string> errors;  ///< Why the tracer could not start in a process.
  bool cutShort = false;            ///< The last record is incomplete, and was passed over.
};

/// Reads up to the last whole record. Throws UserError, naming `name` and the line, for a file
/// that is no trace, has a newer version or is damaged before its end.
Trace parseTrace(std::string_view text, const std::string& name);

/// What to append to the whole records of a trace so that these stacks need no binary.
std::string sourceRecords(const Trace& trace, std::span<const size_t> stacks);

/// `text` without an incomplete last record, and ending in a newline unless it is empty.
std::string wholeRecords(std::string_view text);

}  // namespace vramscope::harness
