#include "cli/command_table.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include "cli/commands/commands.h"
#include "project/config/quantity.h"
#include "project/config/scenario.h"
#include "support/error.h"

namespace vramscope {
namespace {

using Options = std::vector<OptionSpec>;
using Value = const std::string&;

Path here(Value value) { return resolvePath(".", value); }

uint64_t size(Value value, const std::string& option) {
  return toUnsigned(parseNumber(value, option), option);
}

unsigned count(Value value, const std::string& option) {
  return toCount(parseNumber(value, option), option);
}

std::pair<std::string, std::string> splitPair(Value value, const std::string& usage) {
  const auto [left, right] = llvm::StringRef(value).split('=');
  if (left.empty() || right.empty()) throw UserError(usage + "; got `" + value + "`");
  return {left.str(), right.str()};
}

void setOutput(Invocation& in, Value value) { in.config.run.output = value; }

void addExtraOutput(Invocation& in, Value value) {
  const auto [format, file] = splitPair(value, "--also takes FORMAT=FILE");
  in.extraOutputs.emplace_back(parseFormat(format, "--also"), file);
}

void addDependency(Invocation& in, Value value) {
  const auto [name, directory] = splitPair(value, "--dep takes NAME=DIR");
  in.config.build.dependencies[name] = here(directory);
}

void addLimit(Invocation& in, Value value) {
  const auto [name, number] = splitPair(value, "--limit takes NAME=N");
  requireLimit(name, "--limit");
  in.config.scope.limits[name] = size(number, "--limit " + name);
}

Options outputOptions() {
  return {
      {"-f", "--format", "FORMAT", "The report's format",
       [](Invocation& in, Value v) { in.config.run.format = parseFormat(v, "--format"); }},
      {"-o", "--output", "FILE", "Write the report here, not to standard output", setOutput},
  };
}

Options reportOptions() {
  Options options = outputOptions();
  options.push_back(
      {"", "--also", "FORMAT=FILE", "Write one more report; repeatable", addExtraOutput});
  return options;
}

Options policyOptions() {
  return {
      {"", "--config", "FILE", "The config; default: the nearest vramscope.toml",
       [](Invocation& in, Value v) { in.configFile = here(v); }},
      {"", "--lock", "NAME", "A lock to guard; repeatable; default: the profile's, else all",
       [](Invocation& in, Value v) { in.config.scope.locks.push_back(v); }},
      {"", "--budget", "SIZE", "Fail when the device peak plus headroom is above this, or unknown",
       [](Invocation& in, Value v) { in.config.sizes.budget = size(v, "--budget"); }},
      {"", "--headroom", "SIZE", "What the budget must leave free; default: 0",
       [](Invocation& in, Value v) { in.config.sizes.headroom = size(v, "--headroom"); }},
      {"", "--workers", "N", "Calls that run at one time on one card; default: 1",
       [](Invocation& in, Value v) { in.config.sizes.workers = count(v, "--workers"); }},
  };
}

Options projectOptions() {
  return {
      {"", "--dep", "NAME=DIR", "Where a source dependency is; repeatable", addDependency},
      {"-p", "--compile-commands", "DIR", "Where compile_commands.json is",
       [](Invocation& in, Value v) { in.config.build.compileCommands = here(v); }},
      {"", "--profile", "NAME", "A built-in profile, or none; default: detected",
       [](Invocation& in, Value v) { in.config.scope.profile = v; }},
      {"", "--exclude", "GLOB", "Files or folders to leave out; repeatable",
       [](Invocation& in, Value v) { in.config.scope.exclude.push_back(v); }},
      {"", "--entry", "FUNCTION",
       "Where to start; repeatable; default: the profile's, else main, else every uncalled "
       "function",
       [](Invocation& in, Value v) { in.config.scope.entries.push_back(v); }},
      {"", "--setup-entry", "FUNCTION", "An entry that runs once, at start-up; repeatable",
       [](Invocation& in, Value v) { in.config.scope.setupEntries.push_back(v); }},
      {"", "--host-only", "GLOB", "Bodiless functions that never touch the GPU; repeatable",
       [](Invocation& in, Value v) { in.config.scope.hostOnly.push_back(v); }},
      {"", "--shared-lock", "NAME",
       "A lock whose mutex the caller passes, and all workers on a card share; repeatable",
       [](Invocation& in, Value v) { in.config.scope.sharedLocks.push_back(v); }},
      {"", "--pinned", "NAME", "An input behind which the caller's memory is pinned; repeatable",
       [](Invocation& in, Value v) { in.config.scope.pinned.push_back(v); }},
      {"", "--no-slice", "", "Run code without CUDA for longer before its summary is applied",
       [](Invocation& in, Value) { in.config.scope.slice = false; }},
      {"", "--limit", "NAME=N", "How much is run before summaries take over; repeatable", addLimit},
  };
}

Options sizeOptions() {
  return {
      {"", "--set", "NAME=VALUE", "The value of an input, as the source spells it; repeatable",
       [](Invocation& in, Value v) { in.config.sizes.values.push_back(parseSetting(v)); }},
      {"", "--args", "ARGUMENTS", "The command line of the program's main, without its name",
       [](Invocation& in, Value v) { in.config.sizes.arguments = splitArguments(v, "--args"); }},
      {"", "--cwd", "DIR", "The folder that main runs in; the files that it opens there are read",
       [](Invocation& in, Value v) { in.config.sizes.folder = here(v); }},
      {"", "--scenario", "FILE|NAME", "A TOML file with a [values] table, or a profile's scenario",
       [](Invocation& in, Value v) { in.config.sizes.scenario = {v, here(".")}; }},
      {"", "--device", "CARD", "Device properties: h100, h200, a100-80g, rtx4090... or a trace",
       [](Invocation& in, Value v) { in.config.sizes.device = {v, here(".")}; }},
      {"", "--bus-bandwidth", "SIZE", "Bytes a second, for the time of copies; default: 25GB",
       [](Invocation& in, Value v) { in.config.sizes.busBandwidth = size(v, "--bus-bandwidth"); }},
  };
}

Options runOptions() {
  return {
      {"-j", "--jobs", "N", "Units to parse at one time; default: one for each processor",
       [](Invocation& in, Value v) { in.config.run.jobs = count(v, "-j"); }},
      {"", "--no-cache", "", "Neither read nor write the cache of parsed units",
       [](Invocation& in, Value) { in.config.run.cache = false; }},
      {"", "--no-toolkit", "", "Use the built-in CUDA declarations",
       [](Invocation& in, Value) { in.config.run.toolkit = false; }},
      {"", "--cuda-path", "DIR", "The CUDA toolkit whose headers to use; default: detected",
       [](Invocation& in, Value v) { in.config.run.cudaPath = here(v); }},
  };
}

Options limitOptions() {
  return {
      {"", "--fail-on", "LIMIT",
       "Also fail on size-growth, peak-growth, new-sync, new-pageable-copy or new-finding",
       [](Invocation& in, Value v) { in.config.gate.failOn.insert(parseLimit(v, "--fail-on")); }}};
}

Options revisionOptions() {
  return {
      {"", "--base", "REV", "Compare with the merge base of this revision and the head",
       [](Invocation& in, Value v) { in.config.gate.base = v; }},
      {"", "--head", "REV", "The revision to judge; default: the working tree",
       [](Invocation& in, Value v) { in.head = v; }},
      {"", "--baseline", "FILE", "Compare with a stored JSON map instead",
       [](Invocation& in, Value v) { in.config.gate.baseline = v; }},
  };
}

void setRange(Invocation& in, Value value) {
  const auto [low, high] = llvm::StringRef(value).split("..");
  if (low.empty() || high.empty())
    throw UserError("--range takes LOW..HIGH, as in 1..2^20; got `" + value + "`");
  in.range = {size(low.str(), "--range"), size(high.str(), "--range")};
  if (in.range->first > in.range->second)
    throw UserError("--range " + value + " is empty; put the lower end first");
}

Options fitOptions() {
  return {
      {"", "--vary", "NAME", "The input to vary, or a placeholder {NAME} in --args",
       [](Invocation& in, Value v) { in.vary = v; }},
      {"", "--range", "LOW..HIGH", "The values to search; default: from 1 up", setRange},
  };
}

Options planOptions() {
  return {{"", "--for", "time|peak", "What to lower; default: time",
           [](Invocation& in, Value v) { in.config.run.goal = parseGoal(v, "--for"); }},
          {"", "--patch", "FILE", "Write the steps that can be made mechanically as a diff",
           [](Invocation& in, Value v) { in.config.run.patch = v; }}};
}

Options confirmOptions() {
  return {
      {"", "--binary", "FILE", "A copy of a traced binary, or a folder of them; repeatable",
       [](Invocation& in, Value v) { in.binaries.emplace_back(v); }},
      {"", "--save-trace", "FILE", "Also write the trace with its source lines",
       [](Invocation& in, Value v) { in.saveTrace = v; }},
  };
}

Options join(std::initializer_list<Options> groups) {
  Options all;
  for (const Options& group : groups) llvm::append_range(all, group);
  return all;
}

std::vector<CommandSpec> makeTable() {
  using enum Format;
  constexpr std::string_view kFlags = "COMPILER FLAGS";
  const OperandSpec path{"PATH", "A checkout, a folder or one source file"};
  const Options analysis = join({projectOptions(), policyOptions(), sizeOptions(), runOptions()});
  return {
      {.name = "map",
       .summary = "Map every GPU allocation: its size, path, phase and locks",
       .operands = {path},
       .rest = kFlags,
       .options = join({reportOptions(), analysis}),
       .formats = {Markdown, Json, Sarif, Html, Text, Github},
       .examples = "  vramscope map . --format html -o map.html\n"
                   "  vramscope map src/solver.cu --set n=2^24 --budget 16GiB -- -Iinclude\n"
                   "  vramscope map curio --dep sppark=sppark --dep blst=blst --scenario porep-32g",
       .run = runMap},
      {.name = "lint",
       .summary = "Find leaks and lifetime bugs; fail on a warning or an error",
       .operands = {path},
       .rest = kFlags,
       .options = join({reportOptions(), analysis}),
       .formats = {Text, Markdown, Json, Sarif, Html, Github},
       .examples = "  vramscope lint .\n"
                   "  vramscope lint . -p build --format sarif -o lint.sarif",
       .run = runLint},
      {.name = "check",
       .summary = "The gate: fail when a change allocates inside a guarded lock",
       .operands = {path},
       .rest = kFlags,
       .options = join({revisionOptions(), limitOptions(), reportOptions(), analysis}),
       .formats = {Markdown, Json, Sarif, Text, Github},
       .examples = "  vramscope check . --base origin/main --lock gpu_lock\n"
                   "  vramscope check . --base v1.0 --head v1.1 --also sarif=gate.sarif\n"
                   "  vramscope check . --baseline vram-map.json",
       .run = runCheck},
      {.name = "diff",
       .summary = "The gate's comparison on two stored maps",
       .operands = {{"OLD.json", "The map before the change"}, {"NEW.json", "The map after it"}},
       .options = join({limitOptions(), reportOptions(), policyOptions()}),
       .formats = {Markdown, Json, Sarif, Text, Github},
       .examples = "  vramscope diff before.json after.json --fail-on peak-growth",
       .run = runDiff},
      {.name = "explain",
       .summary = "Why: the path, lock, phase and size of what happens at one line",
       .operands = {path, {"FILE:LINE", "Any line on the call path"}},
       .rest = kFlags,
       .options = join({outputOptions(), analysis}),
       .formats = {Text, Markdown},
       .examples = "  vramscope explain . src/solver.cu:106 --set n=1000",
       .run = runExplain},
      {.name = "fit",
       .summary = "The largest value of an input that fits a budget or a card",
       .operands = {path},
       .rest = kFlags,
       .options = join({fitOptions(), outputOptions(), analysis}),
       .formats = {Text, Markdown, Json},
       .examples = "  vramscope fit . --vary n --budget 16GiB\n"
                   "  vramscope fit train.cu --args '-b {B}' --vary B --device rtx4090",
       .run = runFit},
      {.name = "plan",
       .summary = "The changes that take most time out of a lock, or that lower the peak",
       .operands = {path},
       .rest = kFlags,
       .options = join({planOptions(), outputOptions(), analysis}),
       .formats = {Markdown, Text, Json},
       .examples = "  vramscope plan . --set n=2^24 --for peak --patch lower.diff\n"
                   "  vramscope plan curio --scenario porep-32g --device rtx4090 --workers 2",
       .run = runPlan},
      {.name = "trace",
       .summary = "Run a program on a GPU and record its CUDA calls",
       .rest = "COMMAND",
       .options = {{"-o", "--output", "FILE", "Where to write the trace", setOutput}},
       .examples = "  vramscope trace -o run.trace -- ./solver --size 1000",
       .run = runTraceCommand},
      {.name = "confirm",
       .summary = "Compare a map's prediction with a trace",
       .operands = {{"MAP.json", "A map made with the run's inputs"},
                    {"TRACE", "The recorded run"}},
       .options = join({outputOptions(), confirmOptions()}),
       .formats = {Markdown, Text, Json},
       .examples = "  vramscope map . --set n=1000 --device run.trace --format json -o map.json\n"
                   "  vramscope confirm map.json run.trace",
       .run = runConfirm},
      {.name = "init",
       .summary = "Write a commented vramscope.toml",
       .operands = {{"PATH", "The project's folder", "."}},
       .options = {{"", "--force", "", "Replace an existing file",
                    [](Invocation& in, Value) { in.force = true; }},
                   {"-o", "--output", "FILE", "Write it here instead; - for standard output",
                    setOutput}},
       .examples = "  vramscope init",
       .run = runInit},
      {.name = "completion",
       .summary = "Print a script that completes commands and options",
       .operands = {{"SHELL", "bash, zsh or fish"}},
       .examples = "  source <(vramscope completion bash)",
       .run = runCompletion},
  };
}

}  // namespace

std::span<const CommandSpec> commandTable() {
  static const std::vector<CommandSpec> kTable = makeTable();
  return kTable;
}

}  // namespace vramscope
