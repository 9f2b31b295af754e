#pragma once

#include "matchers/edits/edits.h"
#include "matchers/source_index.h"

namespace vramscope::edits {

/// Empty if the function does not have the request's allocation.
std::optional<Answer> editBuffer(const clang::FunctionDecl& function, SourceIndex& index,
                                 const Request& request, std::span<const Location> work);

}  // namespace vramscope::edits
