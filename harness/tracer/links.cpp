#include "links.h"

namespace vramscope::tracer {

namespace {

bool is(const Call& call, std::string_view op) { return call.op != nullptr && call.op == op; }

}  // namespace

Effects Links::follow(const Call& call) {
  if (call.link == Link::None && !is(call, "free")) return {{call}};
  const std::scoped_lock lock(mutex_);
  switch (call.link) {
    case Link::None: leftByGraphs_.erase(call.address); return {{call}};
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
    case Link::Instantiate:
      executables_[call.address] = {graphs_[call.source], call.freesOnLaunch};
      return {};
    case Link::UpdateGraph: executables_[call.address].graph = graphs_[call.source]; return {};
    case Link::CloneGraph: graphs_[call.address] = graphs_[call.source]; return {};
    case Link::DestroyGraph: graphs_.erase(call.address); return {};
    default: return launch(call);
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

Effects Links::launch(const Call& call) {
  const Executable& executable = executables_[call.address];
  Effects effects{{call}, executable.graph.nodes};
  for (const uint64_t address : executable.graph.kept)
    if (!leftByGraphs_.insert(address).second && executable.freesOnLaunch)
      effects.calls.push_back({"free", nullptr, 0, 0, address});
  return effects;
}

void Links::addNode(const Call& call, const Record& node) {
  const std::scoped_lock lock(mutex_);
  Graph& graph = graphs_[call.graph];
  graph.nodes.push_back(node);
  if (is(call, "alloc")) graph.kept.insert(call.address);
  if (is(call, "free")) graph.kept.erase(call.address);
}

}  // namespace vramscope::tracer
