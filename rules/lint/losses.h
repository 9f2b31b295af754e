#pragma once

#include "rules/lint/inquiry.h"

namespace vramscope::lint {

/// A block or handle that some paths neither free nor keep.
struct Loss {
  const Block* block = nullptr;
  const Occurrence* made = nullptr;
  Cond lost;
  std::vector<Touch> frees;
  Cond escaped;
  const Occurrence* wayOut = nullptr;  ///< What skips the usual free, if that is the cause.

  /// Whether any path frees or keeps it.
  bool isEverKept() const {
    return !frees.empty() || !(block->keptByCaller | block->keptByGlobal | escaped).isFalse();
  }
};

/// `blocks` is the history's blocks, or its handles.
std::vector<Loss> findLosses(const Inquiry& inquiry, llvm::ArrayRef<Block> blocks);
/// Whether a global holds it that every call fills anew, without freeing what was there.
bool isOverwritten(const Inquiry& inquiry, const Block& block);

}  // namespace vramscope::lint
