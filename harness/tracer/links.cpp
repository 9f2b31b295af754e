#include "links.h"

namespace vramscope::tracer {

Effects Links::follow(const Call& call) {
  if (call.link == Link::None) return {{call}};
  const std::scoped_lock lock(mutex_);
  switch (call.link) {
    case Link::Map:
      mapped_[call.address] = call.source;
      ++handles_[call.source].mappings;
      return {};
    case Link::Unmap: return unmap(call);
    case Link::Release: {
      const auto handle = handles_.find(call.address);
      if (handle == handles_.end()) return {{call}};
      handle->second.released = true;
      return {};
    }
    case Link::Instantiate: executables_[call.address] = graphs_[call.source]; return {};
    case Link::DestroyGraph: graphs_.erase(call.address); return {};
    default: return {{call}, executables_[call.address]};
  }
}

Effects Links::unmap(const Call& call) {
  Effects effects;
  for (auto next = mapped_.lower_bound(call.address);
       next != mapped_.end() && next->first < call.address + call.bytes;
       next = mapped_.erase(next)) {
    Handle& handle = handles_[next->second];
    if (--handle.mappings != 0) continue;
    if (handle.released) effects.calls.push_back({"free", nullptr, 0, 0, next->second});
    handles_.erase(next->second);
  }
  return effects;
}

void Links::addNode(uint64_t graph, const Record& node) {
  const std::scoped_lock lock(mutex_);
  graphs_[graph].push_back(node);
}

}  // namespace vramscope::tracer
