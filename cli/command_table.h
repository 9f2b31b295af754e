#pragma once

// The commands and their options, stated once for the parser, the help and shell completion.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/invocation.h"

namespace vramscope {

struct OptionSpec {
  std::string_view shortName;  ///< "-o", or empty.
  std::string_view name;       ///< "--output"
  std::string_view value;      ///< "FILE"; empty for a switch.
  std::string_view help;
  /// Called for each occurrence, in order. Throws UserError for a value that is not valid.
  void (*apply)(Invocation&, const std::string& value);
};

struct OperandSpec {
  std::string_view name;
  std::string_view help;
  std::string_view byDefault;  ///< Empty when it must be given.
};

struct CommandSpec {
  std::string_view name;
  std::string_view summary;
  std::vector<OperandSpec> operands;
  std::string_view rest;  ///< What may follow `--`; empty when nothing may.
  std::vector<OptionSpec> options;
  std::vector<Format> formats;  ///< The first is the default.
  std::string_view examples;
  /// Returns the exit status.
  int (*run)(const CommandSpec&, const Invocation&);
};

std::span<const CommandSpec> commandTable();

}  // namespace vramscope
