#pragma once

// The `trace` and `confirm` commands.

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "analyzer/map.h"
#include "analyzer/options.h"

namespace vramscope {

/// Runs `command` under the tracer and leaves its trace in `output`. The command keeps its
/// standard streams. Returns its exit status, or 128 plus the signal that ended it. Throws
/// UserError when there is no GPU, no tracer library or no such command.
int runTrace(const std::filesystem::path& output, const std::vector<std::string>& command);

enum class ConfirmFormat : uint8_t { Markdown, Text, Json };

struct ConfirmOptions {
  ConfirmFormat format = ConfirmFormat::Markdown;
  /// Copies of the traced binaries, or folders that hold them, for a trace from another machine.
  std::vector<std::filesystem::path> binaries;
  /// When set, the trace is also written here with its source lines, so that it needs no binary.
  std::filesystem::path saveTrace;
};

struct ConfirmOutput {
  std::string report;
  int exitStatus = 0;  ///< 0 when the run agrees with the map, else 1.
};

/// Compares a map with a trace. Throws UserError for a trace that is empty or unreadable.
ConfirmOutput confirm(const Map& map, const std::filesystem::path& trace,
                      const ConfirmOptions& options);

/// The card that a trace was recorded on.
struct TracedDevice {
  std::string name;
  std::vector<Setting> settings;  ///< Its properties, with the source "device".
  std::vector<Timing> timings;
};

/// For `--device TRACE`. Throws UserError when the file is no trace or names no card.
TracedDevice tracedDevice(const std::filesystem::path& trace);

}  // namespace vramscope
