#include <llvm/ADT/STLExtras.h>

#include "analyzer/json/names.h"
#include "analyzer/json/values.h"
#include "harness/confirm_report.h"

namespace vramscope::harness {
namespace {

Json measuredJson(const Measured& measured) {
  if (measured.count == 0) return {{"count", 0}, {"total_bytes", 0}};
  return {{"count", measured.count},
          {"total_bytes", measured.bytes},
          {"min_bytes", measured.minBytes},
          {"max_bytes", measured.maxBytes},
          {"total_nanoseconds", measured.nanoseconds},
          {"slowest_nanoseconds", measured.slowest}};
}

Json stackJson(const Stack& stack) {
  Json frames = Json::array();
  for (const SourceFrame& frame : llvm::reverse(stack.frames))
    if (frame.line != 0)
      frames.push_back({{"file", frame.file}, {"line", frame.line}, {"function", frame.function}});
  return frames;
}

Json lineJson(const Trace& trace, const Line& line) {
  static constexpr std::array kMatchedBy = {"path", "nearby-line", "order-and-size"};
  Json json = Json::object();
  if (line.library.empty())
    json["status"] = nameOf(line.status);
  else
    json["library"] = line.library;
  if (const Event* event = line.event) {
    json.update({{"event", event->id},
                 {"op", vramscope::nameOf(event->op)},
                 {"api", event->api},
                 {"variable", event->variable}});
    json.update(toJson(event->userLine().at));
    json["predicted"] = {{"bytes", toJson(event->size.bytes)},
                         {"count", toJson(line.predictedCount)},
                         {"total_bytes", toJson(line.predictedBytes)},
                         {"phase", vramscope::nameOf(event->phase)}};
    if (line.sample != nullptr) json["matched_by"] = kMatchedBy[static_cast<size_t>(line.by)];
  } else {
    json.update({{"op", vramscope::nameOf(line.sample->op)}, {"api", line.sample->api}});
    json["stack"] = stackJson(trace.stacks[line.sample->stack]);
  }
  json["measured"] = measuredJson(line.measured);
  if (!line.seen.empty()) json["measured"]["seen"] = line.seen;
  if (!line.differences.empty()) json["differences"] = line.differences;
  return json;
}

template <class T, class Convert>
Json arrayOf(const std::vector<T>& items, Convert convert) {
  Json array = Json::array();
  for (const T& item : items) array.push_back(convert(item));
  return array;
}

}  // namespace

std::string confirmJson(const Trace& trace, const Comparison& comparison) {
  const auto line = [&](const Line& item) { return lineJson(trace, item); };
  Json json = {{"format", "vramscope-confirm"},
               {"version", 1},
               {"passed", comparison.passed()},
               {"debug_lines", comparison.hasLines}};
  json["devices"] = arrayOf(trace.devices, [](const Device& device) {
    return Json{{"name", device.name}, {"properties", device.properties}};
  });
  json["entries"] = arrayOf(comparison.runs, [](const EntryRun& run) {
    return Json{{"name", run.entry},
                {"program", run.program},
                {"calls", run.calls},
                {"processes", run.processes}};
  });
  json["allocations"] = arrayOf(comparison.allocations, line);
  json["traffic"] = arrayOf(comparison.traffic, line);
  json["libraries"] = arrayOf(comparison.libraries, line);
  json["totals"] = arrayOf(comparison.totals, [](const Total& total) {
    return Json{{"what", total.what},
                {"status", nameOf(total.status)},
                {"predicted_count", toJson(total.predictedCount.exact())},
                {"measured_count", total.measured.count},
                {"predicted_bytes", toJson(total.predictedBytes.exact())},
                {"measured_bytes", total.measured.bytes}};
  });
  json["peaks"] = arrayOf(comparison.peaks, [](const PeakCheck& peak) {
    return Json{{"what", peak.what},
                {"status", nameOf(peak.status)},
                {"predicted_bytes", toJson(peak.predicted)},
                {"measured_bytes", peak.measured}};
  });
  json["notes"] = comparison.notes;
  return dumpJson(json);
}

}  // namespace vramscope::harness
