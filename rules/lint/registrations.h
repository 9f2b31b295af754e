#pragma once

#include "rules/lint/inquiry.h"

namespace vramscope::lint {

/// A cudaHostRegister that some paths do not undo in time, and the first thing that goes wrong.
struct OpenRegistration {
  ObjectId object = 0;
  const Occurrence* pin = nullptr;
  Cond open;
  const Occurrence* unpin = nullptr;   ///< The one that other paths reach.
  const Occurrence* wayOut = nullptr;  ///< What skips it.
  const Occurrence* clash = nullptr;   ///< The release or second registration of the memory.
};

std::vector<OpenRegistration> findOpenRegistrations(const Inquiry& inquiry);

}  // namespace vramscope::lint
