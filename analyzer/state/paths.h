#pragma once

#include <llvm/ADT/DenseMap.h>

#include <vector>

#include "analyzer/symbolic/term.h"

namespace vramscope {

/// A chain of call sites. 0 is the empty chain.
using PathId = uint32_t;

/// Interns call paths, so that every run of the interpreter gives one path the same number.
class Paths {
 public:
  struct Site {
    PathId parent = 0;
    ir::NodeId node = 0;
    FunctionId holder = 0;  ///< The function whose code has the node.
    uint32_t depth = 0;
    bool startsThread = false;
  };

  PathId extend(PathId parent, ir::NodeId node, FunctionId holder) {
    const auto [entry, isNew] = ids_.try_emplace({parent, node}, sites_.size());
    if (isNew) sites_.push_back({parent, node, holder, sites_[parent].depth + 1});
    return entry->second;
  }
  size_t size() const { return sites_.size(); }
  Site& operator[](PathId id) { return sites_[id]; }
  const Site& operator[](PathId id) const { return sites_[id]; }

  /// The first `depth` sites of a path.
  PathId prefix(PathId id, uint32_t depth) const {
    while (sites_[id].depth > depth) id = sites_[id].parent;
    return id;
  }
  /// The longest path that both begin with.
  PathId common(PathId a, PathId b) const {
    a = prefix(a, sites_[b].depth);
    b = prefix(b, sites_[a].depth);
    for (; a != b; a = sites_[a].parent) b = sites_[b].parent;
    return a;
  }

 private:
  std::vector<Site> sites_{Site{}};
  llvm::DenseMap<std::pair<PathId, ir::NodeId>, PathId> ids_;
};

}  // namespace vramscope
