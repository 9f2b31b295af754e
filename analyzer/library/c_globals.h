#pragma once

// The C library's own state: `errno` and the locale.

#include "analyzer/library/models.h"

namespace vramscope {

/// Whether the model of a function leaves `errno` alone, or sets it itself.
bool keepsErrno(const Program& program, FunctionId id);
void forgetErrno(ModelContext& context, const ir::Node& cause);

void addCGlobalModels(ModelTable& table);

}  // namespace vramscope
