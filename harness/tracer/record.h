#pragma once

// Writing the trace: one JSON object a line. The tracer may use no library, so that it builds on a
// GPU host that has only a compiler and the toolkit.

#include <cstdint>
#include <string>
#include <string_view>

namespace vramscope::tracer {

/// One line of the trace, which starts with the id of the process.
class Record {
 public:
  Record();

  Record& number(const char* key, uint64_t value);
  Record& numberIfSet(const char* key, uint64_t value);
  /// Null text is left out.
  Record& text(const char* key, const char* value);
  Record& json(const char* key, std::string_view value);

  std::string finish() const { return line_ + "}\n"; }

 private:
  std::string line_;
};

/// Each record goes out in one appending write: threads and processes can share the file, and a
/// kill loses nothing that was recorded before it.
class TraceFile {
 public:
  explicit TraceFile(const char* path);

  bool isOpen() const { return descriptor_ >= 0; }
  void write(const Record& record) const;

 private:
  int descriptor_;
};

}  // namespace vramscope::tracer
