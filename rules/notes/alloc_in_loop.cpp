#include <llvm/ADT/StringRef.h>

#include "rules/notes/notes.h"

namespace vramscope::notes {

std::optional<Finding> allocInLoop(const Map& /*map*/, const Event& event) {
  if (event.op != Op::Alloc || !event.inLoop || event.phase != Phase::PerCall) return {};
  // A loop that builds something up, or that runs once, does not churn.
  if (!event.keptBy.empty() || event.count.value_or(2) < 2) return {};
  // The result of an operator is a temporary of the expression that uses it.
  size_t frame = event.userFrame;
  while (frame > 0 &&
         llvm::StringRef(event.path[frame].function).rtrim("+-*/%&|^~<>").ends_with("operator"))
    --frame;
  Finding note = noteOn(event, nullptr, "alloc-in-loop",
                        (frame == event.userFrame ? bufferOf(event) : "a temporary") +
                            " is allocated on every turn of a loop");
  note.at = event.path[frame].at;
  return note;
}

}  // namespace vramscope::notes
