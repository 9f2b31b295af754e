#pragma once

// Prediction against measurement, as data for the reports of `confirm`.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "harness/match.h"
#include "reports/wording.h"

namespace vramscope::harness {

enum class Status : uint8_t {
  Exact,
  Differs,
  NotRun,
  NotPredicted,
  Unknown,  ///< It ran, and the map has no number to compare with.
  Within,   ///< A peak lies between the predicted bounds.
};

std::string_view nameOf(Status status);
inline bool fails(Status status) {
  return status == Status::Differs || status == Status::NotPredicted;
}

/// Recorded calls taken together.
struct Measured {
  uint64_t count = 0;
  uint64_t bytes = 0;
  uint64_t minBytes = UINT64_MAX;
  uint64_t maxBytes = 0;
  uint64_t nanoseconds = 0;
  uint64_t slowest = 0;

  void add(const Call& call);
};

/// One event of the map, or the calls of one stack that no event predicts.
struct Line {
  const Event* event = nullptr;
  const Call* sample = nullptr;  ///< One of its calls; null when it did not run.
  Status status = Status::NotRun;
  MatchedBy by = MatchedBy::Path;
  Amount predictedCount;  ///< Over the whole run.
  Amount predictedBytes;
  Measured measured;
  std::string seen;  ///< "once" or "every call"; empty when the run had only one call.
  std::vector<std::string> differences;
  std::string library;
};

/// All copies in one direction, or all syncs.
struct Total {
  std::string what;
  Sum predictedCount;
  Sum predictedBytes;
  Measured measured;
  Status status = Status::Exact;
};

struct PeakCheck {
  std::string what;  ///< "device", "pinned" or "footprint".
  Amount predicted;
  uint64_t measured = 0;
  Status status = Status::Exact;
};

/// How often an entry ran, as inferred from the counts of its events.
struct EntryRun {
  std::string entry;
  std::string program;
  uint64_t processes = 0;
  uint64_t calls = 0;
};

struct Comparison {
  bool hasLines = false;
  std::vector<EntryRun> runs;
  std::vector<Line> allocations;
  std::vector<Line> traffic;    ///< Copies and syncs; empty without debug lines.
  std::vector<Line> libraries;  ///< Allocations inside closed libraries.
  std::vector<Total> totals;
  std::vector<PeakCheck> peaks;
  std::vector<std::string> notes;

  size_t failures() const;
  /// Nothing differs, nothing is unpredicted, and something could be compared.
  bool passed() const;
};

/// The trace must be symbolised. The result points into both arguments.
Comparison compare(const Map& map, const Trace& trace);

}  // namespace vramscope::harness
