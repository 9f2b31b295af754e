#pragma once

// Where reports go, and in which format.

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "cli/command_table.h"

namespace vramscope {

/// "markdown, json, sarif"
std::string formatList(const CommandSpec& command);

/// Throws UserError, before any work is done, for a format that the command lacks or a file that
/// cannot be written, is an input or is named twice.
void checkOutputs(const CommandSpec& command, const Invocation& invocation);

/// Replaces `file` in one step, or writes to standard output when there is none or it is "-".
/// Throws UserError when that fails.
void writeOutput(const std::optional<Path>& file, std::string_view content);

using Renderer = std::function<std::string(Format, bool color)>;

/// Writes the main report as `run` says, and those of `--also`. A format in `run` that the command
/// lacks is from the config, and meant for other commands. Throws UserError, and writes nothing,
/// when one of them would replace a file that the run has read.
void writeReports(const CommandSpec& command, const Invocation& invocation, const RunConfig& run,
                  const Renderer& render);

}  // namespace vramscope
