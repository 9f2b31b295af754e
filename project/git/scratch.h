#pragma once

#include <sys/types.h>

#include "project/paths.h"

namespace vramscope {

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
