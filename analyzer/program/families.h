#pragma once

#include <llvm/ADT/StringRef.h>

#include <cstdint>

namespace vramscope {

/// The library classes that are modelled instead of interpreted, grouped by what they do.
enum class Family : uint8_t {
  None,
  Sequence,
  Table,
  Iterator,
  Function,
  Shared,
  Thread,
  Future,
  Mutex,
  Condition,
  Atomic,
  String,
  Stream,
};

/// The family of a class, by its qualified name without template arguments.
Family familyOf(llvm::StringRef name);

/// The prefix under which a family's models are registered: "sequence".
llvm::StringRef familyPrefix(Family family);

}  // namespace vramscope
