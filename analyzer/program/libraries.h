#pragma once

// What is known of a function by its name: CUDA's API, declared allocators, Thrust's containers,
// and the table of GPU libraries (data/libraries.toml).

#include "analyzer/ir/unit.h"
#include "analyzer/program/api_table.h"

namespace vramscope::cuda {

struct Role {
  const Api* api = nullptr;
  const Api* owner = nullptr;  ///< Its class owns memory, and is modelled.
  bool isNoted = false;        ///< A call may be an event or a gap.
};

Role roleOf(const ir::Unit& code, const ir::Function& function, const Allocators& allocators);

/// A glob of the table of libraries. A helper on the host has no `api`.
struct Listing {
  llvm::StringRef glob;
  const Api* api;
};
/// Those that match the name of a function of the toolkit. The first one holds.
std::vector<Listing> listingsOf(llvm::StringRef name);

/// Globs on the names of libraries that never touch the GPU (data/host-libraries.toml).
std::vector<std::string> hostLibraries();

/// Whether a class is one of Thrust's vectors, and whether its elements are on the GPU.
bool isThrustVector(const ir::Unit& code, const ir::Type& type);
bool isOnDevice(const ir::Unit& code, const ir::Type& vector);

}  // namespace vramscope::cuda
