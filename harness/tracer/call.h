#pragma once

#include <cstdint>

namespace vramscope::tracer {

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
};

}  // namespace vramscope::tracer
