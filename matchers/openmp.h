#pragma once

#include "matchers/source_index.h"

namespace vramscope {

/// Reads the OpenMP pragmas of one unit, in order.
class OpenMpPragmas {
 public:
  /// What the text after `#pragma` says of the next statement, if anything.
  std::optional<SourceIndex::Region> read(llvm::StringRef line);

 private:
  bool hasThreadPrivate_ = false;
};

}  // namespace vramscope
