#include "tests/harness/experiment.h"

namespace vramscope::test {

Experiment::Experiment() {
  trace.programs = {"app"};
  trace.modules = {{"/opt/app"}};
}

Event& Experiment::predict(const std::string& id, const Lines& path, uint64_t bytes, Op op) {
  Event event{.id = id, .op = op, .space = Space::Device, .entry = "run"};
  for (const unsigned line : path) event.path.push_back({{"src/app.cu", line, 1}});
  event.size.bytes = event.totalBytes = event.steadyTotalBytes = bytes;
  event.count = event.steadyCount = 1;
  if (op == Op::Copy) event.direction = Direction::HostToDevice;
  return map.events.emplace_back(event);
}

harness::Call& Experiment::record(const Lines& stack, uint64_t bytes, Op op) {
  harness::Stack& recorded = trace.stacks.emplace_back();
  for (const unsigned line : stack) {
    recorded.addresses.insert(recorded.addresses.begin(), {0, line});
    recorded.frames.insert(recorded.frames.begin(), {"/build/src/app.cu", line});
  }
  harness::Call call{.op = op, .space = Space::Device, .bytes = bytes};
  call.address = call.start = call.stack = trace.stacks.size() - 1;
  if (op == Op::Copy) call.direction = call.actualDirection = Direction::HostToDevice;
  return trace.calls.emplace_back(call);
}

std::vector<std::string> Experiment::results() const {
  const harness::Comparison comparison = compare();
  std::vector<std::string> results;
  for (const auto* lines : {&comparison.allocations, &comparison.traffic})
    for (const harness::Line& line : *lines)
      results.push_back((line.event != nullptr ? line.event->id : "?") + ": " +
                        std::string(nameOf(line.status)));
  return results;
}

}  // namespace vramscope::test
