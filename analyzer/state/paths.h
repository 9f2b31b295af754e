#pragma once

#include <llvm/ADT/DenseMap.h>

#include <vector>

#include "analyzer/symbolic/term.h"

namespace vramscope {

/// A chain of call sites. 0 is the empty chain.
using PathId = uint32_t;

/// Combines two hashes, the same way in every run.
inline uint64_t mix(uint64_t a, uint64_t b) {
  a = (a + 0x632BE59BD9B4E019ULL) * 0xBF58476D1CE4E5B9ULL;
  a = ((a ^ a >> 31U) + b) * 0x9E3779B97F4A7C15ULL;
  return (a ^ a >> 29U) >> 2U;
}

/// Interns call paths, so that they share their beginnings.
class Paths {
 public:
  struct Site {
    PathId parent = 0;
    ir::NodeId node = 0;
    FunctionId holder = 0;  ///< The function whose code has the node.
    uint32_t depth = 0;
    uint64_t key = 0;  ///< The same in every table, which the number is not.
    bool startsThread = false;
  };

  PathId extend(PathId parent, ir::NodeId node, FunctionId holder) {
    const auto [entry, isNew] = ids_.try_emplace({parent, node}, sites_.size());
    if (isNew)
      sites_.push_back(
          {parent, node, holder, sites_[parent].depth + 1, mix(sites_[parent].key, node)});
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
