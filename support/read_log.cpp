#include "support/read_log.h"

#include <llvm/ADT/STLExtras.h>

#include <mutex>
#include <set>

namespace vramscope {
namespace {

/// It keeps names: the number of a file that is deleted goes to the next one that is made.
struct ReadLog {
  std::mutex mutex;
  std::set<std::filesystem::path> files;
};

ReadLog& readLog() {
  static ReadLog log;
  return log;
}

}  // namespace

void noteRead(const std::filesystem::path& file) {
  const std::scoped_lock lock(readLog().mutex);
  readLog().files.insert(file);
}

bool wasRead(const std::filesystem::path& file) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(file, absent)) return false;
  const std::scoped_lock lock(readLog().mutex);
  return llvm::any_of(readLog().files, [&](const std::filesystem::path& read) {
    return std::filesystem::equivalent(read, file, absent);
  });
}

}  // namespace vramscope
