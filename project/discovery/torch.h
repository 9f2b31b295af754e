#pragma once

#include <optional>

#include "matchers/frontend.h"
#include "project/paths.h"

namespace vramscope {

/// The name of PyTorch among the dependencies.
inline constexpr const char* kTorch = "torch";

/// The folder that holds PyTorch's `include`: `given`, else one that the unit's flags name, else
/// that of the active virtual or conda environment. Throws UserError if a needed one is missing.
std::optional<Path> findTorch(const UnitRequest& unit, const std::optional<Path>& given,
                              bool isNeeded);

/// Has a unit read with those headers.
void useTorch(UnitRequest& unit, const Path& folder);

}  // namespace vramscope
