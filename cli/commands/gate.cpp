// The commands that compare two maps: check and diff.

#include "rules/gate/gate.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/json/map_json.h"
#include "analyzer/json/migration.h"
#include "cli/commands/commands.h"
#include "cli/output.h"
#include "cli/parse_errors.h"
#include "cli/terminal.h"
#include "project/analysis.h"
#include "project/sides.h"
#include "reports/diagnostics.h"
#include "reports/diff_reports.h"
#include "support/error.h"
#include "support/files.h"

namespace vramscope {
namespace {

Map readMap(const Path& file) { return mapFromJson(readFile(file), file); }

/// With no locks in `config`, those that the base map was made for.
gate::Policy policyOf(const Config& config, const Map& base) {
  const bool named = !config.scope.locks.empty();
  return {.locks = named ? config.scope.locks : base.guardedLocks,
          .locksOptional = !named && !base.profile.empty(),
          .failOn = config.gate.failOn,
          .budget = config.sizes.budget,
          .headroom = config.sizes.headroom.value_or(0),
          .workers = config.sizes.workers.value_or(1)};
}

/// A stored map stands for the base, so its locks outrank those of today's config.
gate::Policy storedPolicy(Config config, const Invocation& invocation, const Map& base,
                          const Map& head) {
  config.scope.locks = invocation.config.scope.locks;
  gate::Policy policy = policyOf(config, base);
  policy.proposedLocks = head.guardedLocks;
  return policy;
}

/// Either map may be of an older release.
gate::Verdict compareStored(Map& base, Map& head, const gate::Policy& policy) {
  const std::string note = !base.coverage.hasFormulas ? reduceTo(base, head) : reduceTo(head, base);
  gate::Verdict verdict = gate::compare(base, head, policy);
  if (!note.empty()) verdict.notes.push_back(note);
  return verdict;
}

std::string render(const gate::Verdict& verdict, const Map& head, const RepositoryPaths& paths,
                   Format format, bool color) {
  switch (format) {
    case Format::Json: return diffJson(verdict);
    case Format::Text: return diffText(verdict, color);
    case Format::Github: return annotationsReport(diagnosticsOf(verdict, head, paths), paths);
    case Format::Sarif:
      return sarifReport(diagnosticsOf(verdict, head, paths), paths,
                         verdict.outcome != gate::Outcome::Undecided);
    default: return diffMarkdown(verdict);
  }
}

int report(const CommandSpec& command, const Invocation& invocation, const Config& config,
           const gate::Verdict& verdict, const Map& head, const RepositoryPaths& paths) {
  const RunConfig run{.format = config.run.format, .output = invocation.config.run.output};
  writeReports(command, invocation, run, [&](Format format, bool color) {
    return render(verdict, head, paths, format, color);
  });
  if (verdict.outcome == gate::Outcome::Undecided) {
    const gate::Doubt& first = verdict.doubts.front();
    printError(diffSummary(verdict) + " " + first.message, first.at);
    return kCannotRun;
  }
  return verdict.outcome == gate::Outcome::Passed ? kPassed : kFailed;
}

/// A wrong copy of a dependency or a misspelt input bears on the verdict, so both channels say so.
void addWarnings(const std::vector<std::string>& warnings, gate::Verdict& verdict) {
  for (const std::string& warning : warnings) {
    const std::string note = "Warning: " + warning;
    if (llvm::is_contained(verdict.notes, note)) continue;
    verdict.notes.push_back(note);
    printWarning(warning);
  }
}

Sides mapRevisions(const Invocation& invocation, const std::string& base,
                   const ScratchFolder& scratch) {
  const std::string& operand = invocation.operands.front();
  const Path path = invocation.head ? resolvePath(".", operand) : existingPath(operand);
  return mapSides({.path = path,
                   .shownPath = operand,
                   .base = base,
                   .head = invocation.head,
                   .configFile = invocation.configFile,
                   .overrides = commandLineConfig(invocation, path)},
                  scratch, progressLine());
}

int checkRevision(const CommandSpec& command, const Invocation& invocation,
                  const std::string& revision) {
  const ScratchFolder scratch;
  const Sides sides = mapRevisions(invocation, revision, scratch);
  const Side& base = sides.base;
  const Side& head = sides.head;
  gate::Policy policy = policyOf(sides.policy, base.project.units.empty() ? head.map : base.map);
  policy.proposedLocks = sides.proposedLocks;

  gate::Verdict verdict = gate::compare(base.map, head.map, policy);
  llvm::append_range(verdict.notes, sides.notes);
  if (const std::string scenario = suggestedScenario(head.project, head.map); !scenario.empty())
    verdict.notes.push_back("`--scenario " + scenario + "` is built in, and gives the bytes.");
  addWarnings(base.project.warnings, verdict);
  addWarnings(head.map.warnings, verdict);
  if (!printParseErrors(head.map, head.project)) printParseErrors(base.map, base.project);
  return report(command, invocation, sides.policy, verdict, head.map,
                repositoryPaths(head.map, head.project, head.tree));
}

/// With no values of its own, the head takes the baseline's, so that bytes can be compared.
void inheritValues(const Map& baseline, InputValues& inputs) {
  if (!inputs.settings.empty()) return;
  inputs.scenario = baseline.scenario;
  inputs.device = baseline.device;
  for (const Input& input : baseline.inputs)
    if (input.value && input.source != "default")
      inputs.settings.push_back({input.name, *input.value, "device"});
    else if (input.atLeast)
      inputs.settings.push_back({input.name, *input.atLeast, "device", "", input.atMost});
}

int checkBaseline(const CommandSpec& command, const Invocation& invocation, const Path& file) {
  Map base = readMap(file);
  const Path path = existingPath(invocation.operands.front());
  Config config =
      overlay(loadConfig(invocation.configFile, path), commandLineConfig(invocation, path));
  const Project project =
      discoverProject({.path = path, .build = config.build, .scope = config.scope});
  requireCuda(project, config, invocation.operands.front());
  InputValues inputs = resolveInputs(config.sizes, project.profile);
  inheritValues(base, inputs);
  if (config.scope.locks.empty()) config.scope.locks = base.guardedLocks;
  Map head = mapProject(project, config, inputs, progressLine());

  gate::Verdict verdict = compareStored(base, head, storedPolicy(config, invocation, base, head));
  addWarnings(head.warnings, verdict);
  printParseErrors(head, project);
  return report(command, invocation, config, verdict, head, repositoryPaths(head, project));
}

}  // namespace

int runCheck(const CommandSpec& command, const Invocation& invocation) {
  GateConfig against = invocation.config.gate;
  if (!against.base && !against.baseline)
    against = loadConfig(invocation.configFile, existingPath(invocation.operands.front())).gate;
  if (against.base && against.baseline) throw UserError("give --base or --baseline, not both");
  if (against.base) return checkRevision(command, invocation, *against.base);
  if (!against.baseline)
    throw UserError("`check` needs something to compare with: --base REV or --baseline MAP.json");
  if (invocation.head) throw UserError("--head goes with --base, not with --baseline");
  return checkBaseline(command, invocation, *against.baseline);
}

int runDiff(const CommandSpec& command, const Invocation& invocation) {
  Map base = readMap(invocation.operands[0]);
  Map head = readMap(invocation.operands[1]);
  const Config config =
      overlay(loadConfig(invocation.configFile, resolvePath(".", ".")), invocation.config);
  const gate::Verdict verdict =
      compareStored(base, head, storedPolicy(config, invocation, base, head));
  return report(command, invocation, config, verdict, head, RepositoryPaths(head, ""));
}

}  // namespace vramscope
