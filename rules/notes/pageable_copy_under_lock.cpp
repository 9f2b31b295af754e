#include "rules/notes/notes.h"

namespace vramscope::notes {

std::optional<Finding> pageableCopyUnderLock(const Map& map, const Event& event) {
  const LockState* lock = guardedLock(map, event.locks);
  if (lock == nullptr || event.op != Op::Copy || event.hostMemory != HostMemory::Pageable)
    return {};
  const std::string way = event.direction == Direction::DeviceToHost
                              ? " copies to pageable memory "
                              : " copies from pageable memory ";
  return noteOn(event, lock, "pageable-copy-under-lock", event.api + way + inside(*lock));
}

}  // namespace vramscope::notes
