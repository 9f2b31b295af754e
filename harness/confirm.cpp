// The `confirm` command: reads a trace, compares it with the map, and says what limits the result.

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include <algorithm>
#include <set>

#include "harness/commands.h"
#include "harness/confirm_report.h"
#include "harness/on_device.h"
#include "harness/symbolize.h"
#include "harness/timings.h"
#include "reports/markdown_text.h"
#include "support/error.h"
#include "support/files.h"

namespace vramscope {
namespace {

using namespace harness;

void requireCalls(const Trace& trace, const std::string& name) {
  if (!trace.calls.empty()) return;
  if (!trace.errors.empty())
    throw UserError(name + " is empty because the tracer could not start: " + trace.errors.front());
  throw UserError(name +
                  " is empty: the traced program made no CUDA memory call, copy, sync or launch");
}

void noteTrace(const Trace& trace, std::vector<std::string>& notes) {
  if (trace.cutShort)
    notes.emplace_back(
        "The trace ends in the middle of a record, and was read up to the last whole one.");
  for (const std::string& error : trace.errors)
    notes.push_back("One process was not traced: " + error + ".");
  std::map<std::pair<std::string, uint64_t>, uint64_t> failures;
  for (const Call& call : trace.calls)
    if (call.result != 0) ++failures[{call.api, call.result}];
  for (const auto& [failure, count] : failures)
    notes.push_back(
        llvm::formatv("{0} of `{1}` failed with error {2}; failed calls are not compared.",
                      counted(count, "call"), failure.first, failure.second));
}

void noteInputs(const Map& map, const Trace& trace, Comparison& result) {
  const auto properties =
      trace.devices.empty() ? Device().properties : trace.devices.front().properties;
  std::set<std::string> unset;
  for (const Input& input : map.inputs) {
    const auto actual = properties.find(input.name);
    if (!input.value) {
      unset.insert(actual != properties.end() ? "`--device TRACE`" : "`" + input.name + "`");
      continue;
    }
    const auto assumed =
        std::visit([](auto value) { return static_cast<uint64_t>(value); }, *input.value);
    if (actual != properties.end() && actual->second != assumed)
      result.notes.push_back(
          llvm::formatv("The map takes `{0}` to be {1}, and the traced card has {2}; map with "
                        "`--device TRACE` to use the card's own.",
                        input.name, assumed, actual->second));
  }
  const auto isUnknown = [](const auto& item) { return item.status == Status::Unknown; };
  if (!unset.empty() && (std::ranges::any_of(result.allocations, isUnknown) ||
                         std::ranges::any_of(result.totals, isUnknown) ||
                         std::ranges::any_of(result.peaks, isUnknown)))
    result.notes.push_back("What is unknown was not compared. Map again with " +
                           llvm::join(unset, ", ") + ".");
}

std::string render(const Map& map, const Trace& trace, const Comparison& result,
                   ConfirmFormat format) {
  if (format == ConfirmFormat::Json) return confirmJson(trace, result);
  const doc::Document document = confirmDocument(map, trace, result);
  return format == ConfirmFormat::Text ? doc::toText(document, /*color=*/false)
                                       : doc::toMarkdown(document, markdown::kCommentLimit);
}

}  // namespace

ConfirmOutput confirm(const Map& map, const std::filesystem::path& trace,
                      const ConfirmOptions& options) {
  const std::string text = readFile(trace);
  Trace run = parseTrace(text, trace.string());
  requireCalls(run, trace.string());
  const Symbolized symbolized = symbolize(run, options.binaries);
  if (!options.saveTrace.empty())
    writeFileAtomically(options.saveTrace,
                        wholeRecords(text) + sourceRecords(run, symbolized.stacks));

  const Map predicted = onTracedDevice(map, run);
  Comparison result = compare(predicted, run);
  if (!result.hasLines)
    result.notes.emplace_back(
        "No stack has a debug line in a file of the map, so allocations were matched by order and "
        "size, and copies and syncs only in total. "
        "For lines, compile the host code with `-g` (`nvcc -g`; in Cargo, "
        "`CXXFLAGS=-g`) and do not strip the binary.");
  result.notes.insert(result.notes.end(), symbolized.problems.begin(), symbolized.problems.end());
  noteTrace(run, result.notes);
  noteInputs(map, run, result);
  return {render(predicted, run, result, options.format), result.passed() ? 0 : 1};
}

TracedDevice tracedDevice(const std::filesystem::path& trace) {
  const Trace run = parseTrace(readFile(trace), trace.string());
  if (run.devices.empty())
    throw UserError(trace.string() + " names no card: the traced program never used one");
  TracedDevice device{run.devices.front().name};
  for (const auto& [name, value] : run.devices.front().properties)
    device.settings.push_back({name, value, "device"});
  device.timings = timingsOf(run);
  return device;
}

}  // namespace vramscope
