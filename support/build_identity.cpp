#include "support/build_identity.h"

#include <llvm/Support/FileSystem.h>

#include "support/resources.h"

namespace vramscope {

std::string buildIdentity() {
  // The link leads to the running program even after an upgrade has replaced its file.
  llvm::sys::fs::file_status status;
  if (llvm::sys::fs::status("/proc/self/exe", status)) return std::string(toolVersion());
  return std::to_string(status.getSize()) + "@" +
         std::to_string(status.getLastModificationTime().time_since_epoch().count());
}

}  // namespace vramscope
