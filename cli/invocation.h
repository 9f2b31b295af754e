#pragma once

// A parsed command line.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/config/config.h"
#include "cli/paths.h"

namespace vramscope {

enum ExitStatus : uint8_t {
  kPassed = 0,
  kFailed = 1,     ///< The gate, lint, the budget or a confirmation failed.
  kCannotRun = 2,  ///< The job could not be done.
};

struct Invocation {
  std::vector<std::string> operands;
  std::vector<std::string> rest;  ///< What follows `--`.
  Config config;                  ///< What the options say.
  std::optional<Path> configFile;
  std::optional<std::string> head;
  /// Further reports of the same run, by `--also FORMAT=FILE`.
  std::vector<std::pair<Format, Path>> extraOutputs;
  std::vector<Path> binaries;
  Path saveTrace;
  bool force = false;
};

}  // namespace vramscope
