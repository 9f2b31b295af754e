#pragma once

#include <sys/types.h>

#include <string_view>
#include <system_error>

#include "project/paths.h"

namespace vramscope {

/// Throws UserError if `error`, from a write to a scratch folder, says that it is full.
void requireRoom(std::error_code error);

/// Writes a file in a scratch folder, and the folders above it. Throws UserError when that fails.
void writeScratchFile(const Path& file, std::string_view content);

/// A temporary folder that is removed however the program ends, a kill included: a child process
/// waits for that and then removes it. Create it while the program has one thread.
class ScratchFolder {
 public:
  /// Throws UserError when the temporary directory cannot be written.
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const Path& path() const { return path_; }

 private:
  Path path_;
  int lifeline_ = -1;  ///< The write end of a pipe; the janitor sees it close.
  pid_t janitor_ = -1;
};

}  // namespace vramscope
