#include "harness/on_device.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/MathExtras.h>

#include <map>

#include "harness/formula.h"
#include "harness/match.h"

namespace vramscope::harness {
namespace {

std::optional<int64_t> integerOf(const std::optional<Number>& number) {
  if (!number || std::holds_alternative<double>(*number)) return std::nullopt;
  return std::visit([](auto value) { return static_cast<int64_t>(value); }, *number);
}

Amount evaluateSize(const Size& size, Bindings names) {
  for (const Definition& step : size.where) {
    int64_t stated = 0;
    const bool isStated = !llvm::StringRef(step.value).getAsInteger(10, stated);
    names[step.name] = isStated ? stated : evaluateFormula(step.expr, names);
  }
  const std::optional<int64_t> bytes = evaluateFormula(size.expr, names);
  return bytes && *bytes >= 0 ? Amount(*bytes) : std::nullopt;
}

void fillSize(Event& event, const Bindings& names) {
  if (event.size.bytes || event.size.maxBytes) return;
  event.size.bytes = evaluateSize(event.size, names);
  if (!event.size.bytes) return;
  if (event.count) event.totalBytes = llvm::SaturatingMultiply(*event.count, *event.size.bytes);
  if (event.steadyCount)
    event.steadyTotalBytes = llvm::SaturatingMultiply(*event.steadyCount, *event.size.bytes);
}

}  // namespace

Map onDevice(Map map, const Device& device) {
  Bindings names;
  bool gained = false;
  for (Input& input : map.inputs) {
    if (const auto property = device.properties.find(input.name);
        !input.value && property != device.properties.end()) {
      input.value = property->second;
      input.source = "device";
      gained = true;
    }
    names[input.name] = integerOf(input.value);
  }
  if (gained)
    for (Event& event : map.events) fillSize(event, names);
  return map;
}

Map onTracedDevice(const Map& map, const Trace& trace) {
  if (trace.devices.empty()) return map;
  Map filled = onDevice(map, trace.devices.front());
  std::map<const Event*, bool> firstFits;
  for (const Match& match : matchCalls(filled, trace).matches) {
    if (match.event == nullptr || !match.event->inLoop) continue;
    const bool fits = sizeFits(*match.event, *match.call);
    if (firstFits.try_emplace(match.event, fits).first->second && !fits) {
      const auto index = static_cast<size_t>(match.event - filled.events.data());
      filled.events[index] = map.events[index];
    }
  }
  return filled;
}

}  // namespace vramscope::harness
