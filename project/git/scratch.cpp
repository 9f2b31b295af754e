#include "project/git/scratch.h"

#include <fcntl.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/Errno.h>
#include <llvm/Support/FileSystem.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <fstream>

#include "support/error.h"

namespace vramscope {
namespace {

void removeFolder(const Path& folder) {
  std::error_code ignored;
  std::filesystem::remove_all(folder, ignored);
}

[[noreturn]] void runJanitor(int lifeline, const Path& folder) {
  // A signal to the program's process group must not end its janitor too.
  setsid();
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    if (stream != lifeline) close(stream);
  char byte = 0;
  llvm::sys::RetryAfterSignal(-1, read, lifeline, &byte, 1);
  removeFolder(folder);
  _exit(0);
}

}  // namespace

void requireRoom(std::error_code error) {
  if (!llvm::is_contained({ENOSPC, EDQUOT, EFBIG}, error.value())) return;
  throw UserError("the temporary folder is full: " + error.message() +
                  "; set TMPDIR to a folder with more room");
}

void writeScratchFile(const Path& file, std::string_view content) {
  std::error_code error;
  std::filesystem::create_directories(file.parent_path(), error);
  if (!error && !(std::ofstream(file, std::ios::binary) << content).flush())
    error.assign(errno, std::generic_category());
  requireRoom(error);
  if (error) throw UserError("cannot write " + file.string() + ": " + error.message());
}

ScratchFolder::ScratchFolder() {
  llvm::SmallString<128> created;
  if (const std::error_code error = llvm::sys::fs::createUniqueDirectory("vramscope", created))
    throw UserError("cannot make a temporary folder: " + error.message() +
                    "; set TMPDIR to a folder that can be written");
  path_ = resolvePath(".", created.str().str());

  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return;
  janitor_ = fork();
  if (janitor_ == 0) {
    close(ends[1]);
    runJanitor(ends[0], path_);
  }
  close(ends[0]);
  lifeline_ = ends[1];
}

ScratchFolder::~ScratchFolder() {
  removeFolder(path_);
  if (lifeline_ >= 0) close(lifeline_);
  if (janitor_ > 0) llvm::sys::RetryAfterSignal(-1, waitpid, janitor_, nullptr, 0);
}

}  // namespace vramscope
