#include "support/files.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/raw_ostream.h>

#include <random>
#include <tuple>

#include "support/error.h"
#include "support/read_log.h"

namespace vramscope {
namespace {

namespace fs = std::filesystem;
namespace sys = llvm::sys;

/// Linux's own limit.
constexpr unsigned kMaxLinks = 40;

std::error_code writeAndClose(int descriptor, std::string_view content) {
  const std::error_code written = writeToDescriptor(descriptor, content);
  const std::error_code closed = sys::Process::SafelyCloseFileDescriptor(descriptor);
  return written ? written : closed;
}

std::error_code writeInPlace(const fs::path& file, std::string_view content) {
  int descriptor = -1;
  const std::error_code error =
      sys::fs::openFileForWrite(file.native(), descriptor, sys::fs::CD_OpenExisting);
  return error ? error : writeAndClose(descriptor, content);
}

std::error_code replace(const fs::path& file, const sys::fs::file_status& old,
                        std::string_view content) {
  std::random_device random;
  const fs::path draft =
      file.parent_path() / (".vramscope-" + llvm::utohexstr(random()) + llvm::utohexstr(random()));
  int descriptor = -1;
  std::error_code error =
      sys::fs::openFileForWrite(draft.native(), descriptor, sys::fs::CD_CreateNew);
  if (error) return error;
  if (sys::fs::exists(old)) {
    // Only root may give a file away, and some file systems have no modes.
    std::ignore = sys::fs::changeFileOwnership(descriptor, old.getUser(), old.getGroup());
    std::ignore = sys::fs::setPermissions(descriptor, old.permissions());
  }
  error = writeAndClose(descriptor, content);
  if (!error) fs::rename(draft, file, error);
  if (error) std::ignore = sys::fs::remove(draft.native());
  return error;
}

/// Where a path leads: to a file, or to a descriptor of this process.
struct Destination {
  fs::path file;
  int descriptor = -1;
};

/// Replacing a link would cut it from its file, so links are followed, also to a file yet to come.
Destination followLinks(fs::path path) {
  std::error_code error;
  for (unsigned links = 0; links < kMaxLinks && fs::is_symlink(path, error); ++links) {
    // /dev/stderr and its like: the file behind them is the shell's, and may hold more.
    int descriptor = -1;
    if (fs::equivalent(path.parent_path(), "/proc/self/fd", error) &&
        llvm::to_integer(path.filename().native(), descriptor))
      return {.descriptor = descriptor};
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return {.file = std::move(path)};
}

std::error_code writeThroughLinks(const fs::path& path, std::string_view content) {
  const auto [file, descriptor] = followLinks(path);
  if (descriptor >= 0) return writeToDescriptor(descriptor, content);
  sys::fs::file_status old;
  const std::error_code error = sys::fs::status(file.native(), old);
  if (error && error != std::errc::no_such_file_or_directory) return error;
  return sys::fs::is_other(old) ? writeInPlace(file, content) : replace(file, old, content);
}

}  // namespace

std::string readFile(const std::filesystem::path& path) {
  auto buffer = llvm::MemoryBuffer::getFile(path.string(), /*IsText=*/false,
                                            /*RequiresNullTerminator=*/false);
  if (!buffer) throw UserError("cannot read " + path.string() + ": " + buffer.getError().message());
  noteRead(path);
  return (*buffer)->getBuffer().str();
}

std::error_code writeToDescriptor(int descriptor, std::string_view content) {
  llvm::raw_fd_ostream out(descriptor, /*shouldClose=*/false, /*unbuffered=*/true);
  out << content;
  const std::error_code error = out.error();
  // LLVM ends the program when a stream with an error is destroyed.
  out.clear_error();
  return error;
}

void writeFileAtomically(const std::filesystem::path& path, std::string_view content) {
  if (const std::error_code error = writeThroughLinks(path, content))
    throw UserError("cannot write " + path.string() + ": " + error.message());
}

std::optional<std::filesystem::path> replacedFile(const std::filesystem::path& path) {
  const auto [file, descriptor] = followLinks(path);
  std::error_code error;
  if (descriptor >= 0 || fs::is_other(file, error)) return std::nullopt;
  return fs::weakly_canonical(fs::absolute(file), error);
}

}  // namespace vramscope
