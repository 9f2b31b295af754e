#pragma once

#include <cstdint>

namespace vramscope::tracer {

/// What a call means for later ones.
enum class Link : uint8_t {
  None,
  Map,           ///< Maps the handle `source` at `address`.
  Unmap,         ///< Unmaps `bytes` at `address`.
  Release,       ///< Releases the handle `address`.
  Instantiate,   ///< The executable graph `address` now stands for the graph `source`.
  UpdateGraph,   ///< The same for one that exists, and keeps its flags.
  CloneGraph,    ///< The graph `address` starts as a copy of `source`.
  LaunchGraph,   ///< Of the executable graph `address`.
  DestroyGraph,  ///< Of the graph `address`.
};

/// What the arguments of one CUDA call say. Null names are left out of the record.
struct Call {
  const char* op = nullptr;
  const char* space = nullptr;
  uint64_t bytes = 0;
  uint64_t unpaddedBytes = 0;  ///< Of pitched memory: width times height.
  uint64_t address = 0;        ///< The memory allocated, freed, pinned or copied to.
  uint64_t source = 0;         ///< The memory copied from.
  uint64_t stream = 0;
  const char* direction = nullptr;  ///< Of a copy; null when only the pointers can tell.
  uint64_t elementsOf = 0;          ///< An array: `bytes` then counts its elements.
  bool queued = false;              ///< It has a stream, which may be being captured.
  bool freesOnLaunch = false;  ///< Of an executable graph: a launch frees what the last one left.
  Link link = Link::None;
  uint64_t graph = 0;  ///< The graph that it is a node of.
};

}  // namespace vramscope::tracer
