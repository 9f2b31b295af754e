#pragma once

// Units that begin alike. Their common beginning is parsed once, and the parser then forks.

#include <span>
#include <string>
#include <vector>

#include "matchers/frontend.h"

namespace vramscope {

/// Units with the same flags, whose first tokens are those of one header.
struct Batch {
  struct Member {
    size_t request = 0;
    /// The unit, and the headers through which it comes to the common one.
    std::vector<std::string> leadIn;
  };

  std::string header;  ///< Empty when only nvcc's prelude is common.
  std::vector<Member> members;
};

/// No request is in two batches. One that is in none shares nothing.
std::vector<Batch> findBatches(std::span<const UnitRequest> requests);

}  // namespace vramscope
