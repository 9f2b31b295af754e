#pragma once

// A parsed command line.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "project/config/config.h"
#include "project/paths.h"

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
  std::string vary;
  std::optional<std::pair<uint64_t, uint64_t>> range;
  bool force = false;
};

/// The command line's options as a config, with the compiler flags after `--`, and with globs
/// anchored at `path`.
Config commandLineConfig(const Invocation& invocation, const Path& path);

}  // namespace vramscope
