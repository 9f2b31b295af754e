// The commands that involve a real run: trace and confirm.

#include "analyzer/json/map_json.h"
#include "cli/commands/commands.h"
#include "cli/output.h"
#include "harness/commands.h"
#include "support/error.h"
#include "support/files.h"

namespace vramscope {

int runTraceCommand(const CommandSpec& /*command*/, const Invocation& invocation) {
  const std::optional<Path>& output = invocation.config.run.output;
  if (!output || invocation.rest.empty())
    throw UserError("`trace` needs a file and a command: vramscope trace -o TRACE -- COMMAND...");
  return runTrace(*output, invocation.rest);
}

int runConfirm(const CommandSpec& command, const Invocation& invocation) {
  const std::string& mapFile = invocation.operands[0];
  const Map map = mapFromJson(readFile(mapFile), mapFile);
  int status = kPassed;
  writeReports(command, invocation, invocation.config.run, [&](Format format, bool /*color*/) {
    ConfirmOptions options{.binaries = invocation.binaries, .saveTrace = invocation.saveTrace};
    if (format == Format::Text) options.format = ConfirmFormat::Text;
    if (format == Format::Json) options.format = ConfirmFormat::Json;
    ConfirmOutput output = confirm(map, invocation.operands[1], options);
    status = output.exitStatus;
    return std::move(output.report);
  });
  return status;
}

}  // namespace vramscope
