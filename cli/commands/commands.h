#pragma once

// Each command returns its exit status, or throws UserError when it cannot do its job.

#include "cli/command_table.h"

namespace vramscope {

int runMap(const CommandSpec& command, const Invocation& invocation);
int runLint(const CommandSpec& command, const Invocation& invocation);
int runExplain(const CommandSpec& command, const Invocation& invocation);
int runPlan(const CommandSpec& command, const Invocation& invocation);
int runFit(const CommandSpec& command, const Invocation& invocation);
int runCheck(const CommandSpec& command, const Invocation& invocation);
int runDiff(const CommandSpec& command, const Invocation& invocation);
int runTraceCommand(const CommandSpec& command, const Invocation& invocation);
int runConfirm(const CommandSpec& command, const Invocation& invocation);
int runInit(const CommandSpec& command, const Invocation& invocation);
int runCompletion(const CommandSpec& command, const Invocation& invocation);

}  // namespace vramscope
