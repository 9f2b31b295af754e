#pragma once

// Work in child processes, so that a crash or an endless parse costs one unit and names it.

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringRef.h>

#include <optional>

namespace vramscope {

/// A child process, as it sees itself.
struct Forked {
  size_t index = 0;
  int pipe = -1;

  /// Has the parent's `receive` called with these arguments.
  void send(size_t subject, llvm::StringRef bytes) const;
};

struct Parent {
  /// Asked just before a child would be started.
  llvm::function_ref<bool(size_t index)> needs;
  llvm::function_ref<void(size_t subject, llvm::StringRef bytes)> receive;
  /// `how` completes "It ...", and is empty for a child that exited by itself.
  llvm::function_ref<void(size_t index, const std::string& how)> ended;
};

/// Forks for each index below `count`, `jobs` at a time. Returns in each child, which must end with
/// `_exit`; and in the parent, with nothing, once all have ended.
std::optional<Forked> forkEach(size_t count, unsigned jobs, const Parent& parent);

/// Does a child's work with a stack that is deep enough for Clang. The process ends on the thread
/// that does the work: after a fork there, it is the only one.
[[noreturn]] void workAndExit(llvm::function_ref<void()> work);

}  // namespace vramscope
