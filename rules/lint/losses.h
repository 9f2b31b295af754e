#pragma once

#include "rules/lint/inquiry.h"

namespace vramscope::lint {

/// A block that some paths neither free nor keep.
struct Loss {
  const Block* block = nullptr;
  const Occurrence* made = nullptr;
  Cond lost;
  std::vector<Touch> frees;
  const Occurrence* wayOut = nullptr;  ///< What skips the usual free, if that is the cause.
};

std::vector<Loss> findLosses(const Inquiry& inquiry);

}  // namespace vramscope::lint
