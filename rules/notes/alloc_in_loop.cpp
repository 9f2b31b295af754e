#include "rules/notes/notes.h"

namespace vramscope::notes {

std::optional<Finding> allocInLoop(const Map& /*map*/, const Event& event) {
  if (event.op != Op::Alloc || !event.inLoop || event.phase != Phase::PerCall) return {};
  // A loop that builds something up, or that runs once, does not churn.
  if (!event.keptBy.empty() || event.count.value_or(2) < 2) return {};
  return noteOn(event, nullptr, "alloc-in-loop",
                bufferOf(event) + " is allocated on every turn of a loop");
}

}  // namespace vramscope::notes
