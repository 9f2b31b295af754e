#pragma once

// What stands before and around a place in a function, from the nearest outwards.

#include "rust/items.h"

namespace vramscope::rust {

struct Context {
  enum class Kind : uint8_t {
    Let,      ///< The pattern `node` is bound to `value`.
    Holds,    ///< The condition `node` is true,
    Fails,    ///< or false.
    Arm,      ///< The arm `node` of the match `value` is taken.
    After,    ///< The statement `node` has not left its block.
    Loop,     ///< `node` repeats: a loop, or a method such as `for_each`.
    Passed,   ///< The library's method `node` may run a closure, or may not.
    Closure,  ///< What lies further out gives the variables, and has no say in how often.
  };

  const Context* outer = nullptr;
  Kind kind = Kind::Let;
  Node node;
  Node value;
};

/// The variables that a pattern declares.
llvm::SmallVector<StringRef> namesBoundBy(Node pattern);

}  // namespace vramscope::rust
