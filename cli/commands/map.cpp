// The commands that report on one map: map, lint, plan and explain.

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>

#include "analyzer/json/map_json.h"
#include "cli/commands/commands.h"
#include "cli/output.h"
#include "cli/parse_errors.h"
#include "cli/terminal.h"
#include "project/analysis.h"
#include "project/patch.h"
#include "reports/diagnostics.h"
#include "reports/map_reports.h"
#include "reports/markdown_text.h"
#include "reports/plan_reports.h"
#include "rules/budget.h"
#include "support/error.h"
#include "support/stop.h"

namespace vramscope {
namespace {

/// The report lists every gap; standard error only has to show that there are some.
constexpr size_t kGapsShown = 5;
constexpr size_t kMostSteps = 25;

struct Mapped {
  Config config;
  Project project;
  Map map;
};

Mapped mapPath(const Invocation& invocation) {
  const Path path = existingPath(invocation.operands.front());
  Mapped result{
      overlay(loadConfig(invocation.configFile, path), commandLineConfig(invocation, path))};
  const Config& config = result.config;
  result.project = discoverProject({.path = path, .build = config.build, .scope = config.scope});
  requireCuda(result.project, config, invocation.operands.front());
  result.map = mapProject(result.project, config,
                          resolveInputs(config.sizes, result.project.profile), progressLine());
  return result;
}

ReportOptions reportOptions(const Mapped& mapped, bool color) {
  const SizeConfig& sizes = mapped.config.sizes;
  ReportOptions options{
      .budget = sizes.budget,
      .headroom = sizes.headroom.value_or(0),
      .workers = sizes.workers.value_or(1),
      .color = color,
      .suggestedScenario = suggestedScenario(mapped.project, mapped.map),
      .projectName = mapped.project.root.filename().string(),
      .readSource = [&](const std::string& name) { return mapped.project.readSource(name); }};
  for (const auto& [rule, level] : mapped.config.scope.rules)
    if (!level) options.rulesOff.insert(rule);
  if (sizes.busBandwidth.value_or(0) != 0)
    options.busBytesPerSecond = static_cast<double>(sizes.busBandwidth.value_or(0));
  return options;
}

/// The formats that `map` and `lint` have in common.
std::string sharedReport(const Mapped& mapped, Format format) {
  const Map& map = mapped.map;
  if (format == Format::Html) return htmlReport(map, reportOptions(mapped, false));
  const RepositoryPaths paths = repositoryPaths(map, mapped.project);
  const std::vector<Diagnostic> diagnostics = diagnosticsOf(map, paths);
  if (format == Format::Github) return annotationsReport(diagnostics, paths);
  const bool parses = std::ranges::count(map.coverage.gaps, GapKind::Parse, &Gap::kind) == 0;
  return sarifReport(diagnostics, paths, parses);
}

void printGaps(const Map& map) {
  size_t gaps = 0;
  for (const Gap& gap : map.coverage.gaps)
    if (gap.kind != GapKind::Parse && ++gaps <= kGapsShown) printNote(gap.message, gap.at);
  if (gaps > kGapsShown)
    printNote(std::to_string(gaps - kGapsShown) + " more places were not understood");
}

/// Prints what is wrong besides the findings, and returns the exit status that it earns.
int finish(const Mapped& mapped, bool errorsShown = false) {
  for (const std::string& warning : mapped.map.warnings) printWarning(warning);
  if (printParseErrors(mapped.map, mapped.project, errorsShown)) {
    printError("some code does not parse, so the result is incomplete");
    return kCannotRun;
  }
  if (isAskedToStop()) return kCannotRun;
  const ReportOptions options = reportOptions(mapped, false);
  if (!options.budget) return kPassed;
  const BudgetVerdict verdict =
      checkBudget(mapped.map, *options.budget, options.headroom, options.workers);
  if (!verdict.passed) printError(verdict.message);
  return verdict.passed ? kPassed : kFailed;
}

/// The config's `output` is the map's file, which no other report may overwrite.
RunConfig withOwnOutput(RunConfig run, const Invocation& invocation) {
  run.output = invocation.config.run.output;
  return run;
}

/// FILE:LINE, with or without the column that compilers add.
Location parsePlace(llvm::StringRef text) {
  Location place;
  auto [file, number] = text.rtrim(':').rsplit(':');
  if (const auto [name, line] = file.rsplit(':'); !line.getAsInteger(10, place.line)) {
    file = name;
    number = line;
  }
  if (file.empty() || number.getAsInteger(10, place.line) || place.line == 0)
    throw UserError("expected FILE:LINE, as in solver.cu:106; got `" + text.str() + "`");
  place.file = file;
  return place;
}

/// The map's name for a file that the user names from the current folder.
std::string mapName(const Project& project, const std::string& file) {
  const Path path = resolvePath(".", file);
  if (!isFile(path)) return file;
  for (const SourceRoot& root : llvm::reverse(project.roots))
    if (isWithin(path, root.directory)) return Path(root.name) / relativeName(path, root.directory);
  return file;
}

}  // namespace

int runMap(const CommandSpec& command, const Invocation& invocation) {
  const Mapped mapped = mapPath(invocation);
  writeReports(command, invocation, mapped.config.run, [&](Format format, bool color) {
    switch (format) {
      case Format::Markdown: return markdownReport(mapped.map, reportOptions(mapped, color));
      case Format::Text: return textReport(mapped.map, reportOptions(mapped, color));
      case Format::Json: return mapToJson(mapped.map);
      default: return sharedReport(mapped, format);
    }
  });
  printGaps(mapped.map);
  return finish(mapped);
}

int runLint(const CommandSpec& command, const Invocation& invocation) {
  const Mapped mapped = mapPath(invocation);
  const RunConfig run = withOwnOutput(mapped.config.run, invocation);
  writeReports(command, invocation, run, [&](Format format, bool color) {
    switch (format) {
      case Format::Markdown: return lintMarkdown(mapped.map, reportOptions(mapped, color));
      case Format::Text: return lintText(mapped.map, reportOptions(mapped, color));
      case Format::Json: return findingsToJson(mapped.map);
      default: return sharedReport(mapped, format);
    }
  });
  const bool found = llvm::any_of(
      mapped.map.findings, [](const Finding& finding) { return finding.level != Level::Note; });
  const bool errorsShown =
      !run.output && run.format.value_or(Format::Text) == Format::Text && streamsAreJoined();
  return std::max<int>(finish(mapped, errorsShown), found ? kFailed : kPassed);
}

int runPlan(const CommandSpec& command, const Invocation& invocation) {
  Mapped mapped = mapPath(invocation);
  const Map& map = mapped.map;
  const ReportOptions options = reportOptions(mapped, false);
  const Room room{options.budget, map.cardMemory, options.headroom, options.workers};
  RunConfig run = withOwnOutput(mapped.config.run, invocation);
  // The config's patch is that for the peak, which a plan for the time must not empty.
  if (run.goal != Goal::Peak) run.patch = invocation.config.run.patch;
  const auto write = [&](const std::string& json, const doc::Document& document,
                         const std::string& patch) {
    writeReports(command, invocation, run, [&](Format format, bool color) {
      if (format == Format::Json) return json;
      return format == Format::Text ? doc::toText(document, color)
                                    : doc::toMarkdown(document, markdown::kCommentLimit);
    });
    if (run.patch) writeOutput(run.patch, patch);
    printGaps(map);
  };
  if (run.goal == Goal::Peak) {
    const PlanSubject subject{mapped.project, mapped.config, map, progressLine()};
    plan::Lowering plan = planForPeak(subject, room);
    const std::string patch = run.patch ? makePatch(subject, plan) : "";
    write(loweringJson(map, plan), loweringDocument(map, plan, room), patch);
    // What counts here is whether the job fits after the steps.
    mapped.config.sizes.budget.reset();
    return std::max<int>(finish(mapped), plan.fits ? kPassed : kFailed);
  }
  const plan::Plan plan = plan::makePlan(map, room, kMostSteps);
  write(planJson(map, plan), planDocument(map, plan, room), "");
  if (run.patch)
    printWarning(
        "the patch is empty: steps for the time change who owns a buffer, so they stay advice; try "
        "--for peak");
  return std::max<int>(finish(mapped), plan.fits ? kPassed : kFailed);
}

int runExplain(const CommandSpec& command, const Invocation& invocation) {
  const Location place = parsePlace(invocation.operands[1]);
  const Mapped mapped = mapPath(invocation);
  // A line may be unknown because of a parse error, so those are printed first.
  const int status = finish(mapped);
  writeReports(command, invocation, invocation.config.run, [&](Format format, bool color) {
    const bool plain = format == Format::Text;
    const std::string text = explainReport(mapped.map, mapName(mapped.project, place.file),
                                           place.line, reportOptions(mapped, color && plain));
    return plain ? text : markdown::codeBlock(text);
  });
  return status;
}

}  // namespace vramscope
