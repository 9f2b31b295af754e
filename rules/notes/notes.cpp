#include "rules/notes/notes.h"

namespace vramscope::notes {

Finding noteOn(const Event& event, const LockState* lock, std::string rule, std::string message) {
  Finding finding{.rule = std::move(rule),
                  .at = event.userLine().at,
                  .message = std::move(message),
                  .event = event.id};
  if (lock != nullptr) finding.related.push_back({lock->acquired, lock->name + " is taken"});
  for (size_t i = 0; i < event.path.size(); ++i) {
    const Frame& frame = event.path[i];
    const std::string& callee = i + 1 < event.path.size() ? event.path[i + 1].function : event.api;
    finding.related.push_back(
        {frame.at,
         frame.function + (frame.startsThread ? " starts a thread in " : " calls ") + callee});
  }
  return finding;
}

std::string bufferOf(const Event& event) {
  return event.variable.empty() ? "memory" : "'" + event.variable + "'";
}

std::string inside(const LockState& lock) {
  return (lock.held == Held::Always ? "inside " : "at times inside ") + lock.name;
}

}  // namespace vramscope::notes
