#pragma once

#include <string>

#include "matchers/clang.h"

namespace vramscope {

/// An expression as a person would name it, when it is an access path such as `p[i].n`,
/// `v.size()` or `atoi(argv[1])`; else empty. Casts, copies, `*` and `&` are seen through, and
/// members of the current object begin with `this->`.
std::string spell(const clang::Expr* expression);

}  // namespace vramscope
