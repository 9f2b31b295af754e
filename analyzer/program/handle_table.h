#pragma once

// The streams, events and other handles of data/handles.toml.

#include <llvm/ADT/StringRef.h>

#include <cstdint>
#include <string>

namespace vramscope::cuda {

struct HandleKind {
  std::string what;
  int out = 0;
  bool onCard = false;
  bool allocates = false;
  bool hasStream = false;
};

/// What a function does with a handle.
struct HandleUse {
  enum Verb : uint8_t { Create, Destroy, SetStream };
  Verb verb = Create;
  const HandleKind* kind = nullptr;
};

/// Null for a function that is not in the table.
const HandleUse* findHandleUse(llvm::StringRef function);

}  // namespace vramscope::cuda
