#include "rules/notes/notes.h"

namespace vramscope::notes {

std::optional<Finding> syncUnderLock(const Map& map, const Event& event) {
  const LockState* lock = guardedLock(map, event.locks);
  if (lock == nullptr || event.op != Op::Sync) return {};
  return noteOn(event, lock, "sync-under-lock", event.api + " waits for the GPU " + inside(*lock));
}

}  // namespace vramscope::notes
