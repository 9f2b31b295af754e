#pragma once

// The facts about a unit that stand in its text and not in its AST.

#include <set>
#include <vector>

#include "matchers/lower/unit_builder.h"

namespace vramscope {

struct SourceRanges {
  std::set<clang::FileID> files;  ///< The user's.
  std::vector<clang::SourceRange> inactive;
  std::vector<const clang::Decl*> device;  ///< Functions whose bodies were skipped.
};

/// Removes the errors in the signatures of device functions.
void dropDeviceErrors(ir::Unit& unit, SourceIndex& index, const SourceRanges& ranges);

/// Lists the unit's files, with their mentions of the CUDA API and their `allow` comments.
void recordSourceText(UnitBuilder& builder, const SourceRanges& ranges);

}  // namespace vramscope
