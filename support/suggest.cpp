#include "support/suggest.h"

#include <llvm/ADT/StringExtras.h>

#include "support/text.h"

namespace vramscope {

std::string suggest(std::string_view name, std::span<const std::string> candidates) {
  const std::vector<std::string> near = nearMatches(name, candidates);
  if (!near.empty()) return "did you mean `" + llvm::join(near, "` or `") + "`?";
  if (candidates.empty()) return "there are none to choose from here";
  return "choose from: " + llvm::join(candidates, ", ");
}

}  // namespace vramscope
