#include "rules/notes/notes.h"

namespace vramscope::notes {

std::optional<Finding> allocUnderLock(const Map& map, const Event& event) {
  const LockState* lock = guardedLock(map, event.locks);
  if (lock == nullptr || (event.op != Op::Alloc && event.op != Op::Pin)) return {};
  const std::string how = event.op == Op::Pin ? " is pinned " : " is allocated ";
  const std::string when = event.phase == Phase::PerCall    ? ", on every " + map.unit
                           : event.phase == Phase::FirstUse ? ", on first use"
                                                            : "";
  Finding note =
      noteOn(event, lock, "alloc-under-lock", bufferOf(event) + how + inside(*lock) + when);
  // One earlier call of the function takes all that it allocates out of the lock.
  if (event.phase == Phase::FirstUse)
    note.cause = "the first use of " + event.userLine().function + " " + inside(*lock);
  return note;
}

}  // namespace vramscope::notes
