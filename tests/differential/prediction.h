#pragma once

// What vramscope's map says of programs.

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tests/differential/program.h"

namespace vramscope::test {

using Figure = std::optional<uint64_t>;

struct PredictedEvent {
  Figure count;
  Figure bytes;  ///< In total.
};

struct CallPrediction {
  Figure bytes;
  uint64_t atLeast = 0;
  Figure atMost;
  /// By index in Program::lines, one event for each call path.
  std::map<size_t, std::vector<PredictedEvent>> sites;
};

struct Prediction {
  /// The first call and the second; only the first for a set-up entry, and none with `failure`.
  std::vector<CallPrediction> calls;
  bool hasGaps = false;
  std::string failure;  ///< Why there is no map.
};

/// The options that the programs are mapped with. `limits` are more of them.
std::string mapOptions(const std::string& limits = "");

/// Maps all the programs at once. If that fails, halves are mapped until the culprits stand alone.
std::vector<Prediction> predict(std::span<const Program> programs, const std::string& limits = "");

}  // namespace vramscope::test
