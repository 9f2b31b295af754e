#pragma once

// The files that the analysed program may read: the regular ones inside the folder that it runs in,
// and those that its command line names. No other file is opened.

#include <llvm/Support/MemoryBuffer.h>

#include <deque>
#include <filesystem>
#include <map>
#include <mutex>
#include <set>
#include <span>

#include "analyzer/map.h"

namespace vramscope {

/// Any thread may use it.
class WorkingFolder {
 public:
  struct File {
    enum class Kind : uint8_t { Missing, Folder, Regular };
    Kind kind = Kind::Missing;
    uint32_t id = 0;
    std::unique_ptr<llvm::MemoryBuffer> content;  ///< Mapped, so only what is used is fetched.

    llvm::StringRef bytes() const { return content != nullptr ? content->getBuffer() : ""; }
  };

  WorkingFolder(const std::filesystem::path& folder, std::span<const std::string> arguments);

  /// What the program finds under a name. Null if that is not known, or not allowed.
  const File* find(llvm::StringRef name);
  const File& at(uint32_t id);
  /// A name that is the same for all the ways to one file, whether or not that exists.
  std::string identityOf(llvm::StringRef name) const;
  /// The files that the program has looked for.
  std::vector<FileRead> filesRead();

 private:
  std::filesystem::path resolve(llvm::StringRef name) const;

  std::filesystem::path folder_;
  std::set<std::filesystem::path> named_;
  std::mutex mutex_;
  std::deque<File> files_;
  std::map<std::filesystem::path, const File*> byPath_;
};

}  // namespace vramscope
