#pragma once

// Which expressions take a lock, and which keep it.

#include <optional>

#include "rust/resolver.h"

namespace vramscope::rust {

/// The mutex that a call locks: itself, or through a function that returns the guard.
std::optional<std::string> mutexLockedBy(Node call, const Items& items, const Resolver& resolver);

/// A call that takes a lock, or a variable that may hold a guard.
struct GuardSource {
  Node node;
  Held held = Held::Always;
  bool isBorrowed = false;  ///< A reference to it, or to a part of it, is what is kept.
};

/// The calls and variables whose value ends up in the value of `expression`. So a variable that is
/// initialised with `m.lock().unwrap()` keeps the lock, and one with `m.lock().unwrap().len()` not.
llvm::SmallVector<GuardSource> sourcesOf(Node expression, const Resolver& resolver);

}  // namespace vramscope::rust
