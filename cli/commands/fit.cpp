// The command that searches over an input: fit.

#include "cli/commands/commands.h"
#include "cli/output.h"
#include "cli/parse_errors.h"
#include "cli/terminal.h"
#include "project/analysis.h"
#include "project/fitting.h"
#include "reports/plan_reports.h"
#include "support/error.h"

namespace vramscope {

int runFit(const CommandSpec& command, const Invocation& invocation) {
  if (invocation.vary.empty())
    throw UserError("`fit` needs the input to vary: --vary NAME, as `vramscope map` lists it");
  const Path path = existingPath(invocation.operands.front());
  const Config config =
      overlay(loadConfig(invocation.configFile, path), commandLineConfig(invocation, path));
  const Project project =
      discoverProject({.path = path, .build = config.build, .scope = config.scope});
  requireCuda(project, config, invocation.operands.front());

  // A card on the command line outranks a budget in the config.
  Config asked = config;
  if (invocation.config.sizes.device) asked.sizes.budget = invocation.config.sizes.budget;
  const Fitted fitted =
      fitProject(project, asked, invocation.vary, invocation.range, progressLine());
  for (const std::string& warning : fitted.map.warnings) printWarning(warning);
  if (printParseErrors(fitted.map, project))
    throw UserError("some code does not parse, so no value can be shown to fit");

  const RunConfig run{.format = config.run.format, .output = invocation.config.run.output};
  writeReports(command, invocation, run, [&](Format format, bool color) {
    if (format == Format::Json)
      return fitJson(fitted.map, invocation.vary, fitted.fit, fitted.room);
    const doc::Document document =
        fitDocument(fitted.map, invocation.vary, fitted.fit, fitted.room);
    return format == Format::Text ? doc::toText(document, color) : doc::toMarkdown(document);
  });
  if (!fitted.fit.isDecided()) throw UserError(fitDoubt(invocation.vary, fitted.fit, fitted.room));
  return fitted.fit.largest ? kPassed : kFailed;
}

}  // namespace vramscope
