#include "analyzer/mapping/mapped_memory.h"

#include "analyzer/mapping/evidence.h"

namespace vramscope {

Cond MappedMemory::Handle::mapped() const {
  Cond any;
  for (const Mapping& mapping : mappings) any |= mapping.when;
  return any;
}

void MappedMemory::map(const Occurrence& call) {
  for (const Case& handle : targetsOf(count_, call.from, call.when))
    handles_[handle.value->object].mappings.push_back(
        {count_.terms.resolve(call.pointer, handle.when)->bare, handle.when});
}

Cond MappedMemory::release(ObjectId handle, Cond when) {
  const auto found = handles_.find(handle);
  if (found == handles_.end()) return {};
  found->second.released |= when;
  return when & found->second.mapped();
}

Chance MappedMemory::covers(const Occurrence& unmap, Value address) const {
  Terms& terms = count_.terms;
  const Value begin = terms.resolve(unmap.pointer, unmap.when)->bare;
  if (begin == address) return Chance::Always;
  if (begin->form != Form::Address || address->form != Form::Address) return Chance::Maybe;
  if (begin->object != address->object) return Chance::Never;
  const Value offset = terms.distance(address, begin, 1);
  if (offset == nullptr) return Chance::Maybe;
  const auto [low, high] = terms.boundsOf(offset, unmap.when);
  const Span size = spanOf(count_, unmap.size, unmap.when);
  if (high < 0 || low >= size.high) return Chance::Never;
  return low >= 0 && high < size.low ? Chance::Always : Chance::Maybe;
}

bool MappedMemory::unmap(const Occurrence& call, Holdings& holdings) {
  bool freed = false;
  for (auto next = handles_.begin(); next != handles_.end();) {
    Handle& handle = next->second;
    bool perhaps = false;
    bool any = false;
    for (Mapping& mapping : handle.mappings) {
      const Chance chance = covers(call, mapping.address);
      if (chance == Chance::Always) mapping.when &= ~call.when;
      perhaps |= chance == Chance::Maybe;
      any |= chance != Chance::Never;
    }
    if (const auto id = any ? holdings.find(next->first, false) : std::nullopt) {
      holdings.change(*id, [&](Holdings::Live& block) {
        if (perhaps) block.copies.low = 0;
        block.exists &= ~(handle.released & ~handle.mapped());
      });
      freed = true;
    }
    next = handle.mapped().isFalse() ? handles_.erase(next) : std::next(next);
  }
  return freed;
}

}  // namespace vramscope
