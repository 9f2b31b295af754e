#include "matchers/source_files.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/xxhash.h>

#include "matchers/file_names.h"
#include "support/resources.h"

namespace vramscope {
namespace {

namespace vfs = llvm::vfs;

uint64_t contentHash(llvm::StringRef content) { return llvm::xxh3_64bits(content) | 2U; }

class LoadedFile : public vfs::File {
 public:
  LoadedFile(const vfs::Status& status, std::unique_ptr<llvm::MemoryBuffer> buffer)
      : status_(vfs::Status::copyWithNewSize(status, buffer->getBufferSize())),
        buffer_(std::move(buffer)) {}

  llvm::ErrorOr<vfs::Status> status() override { return status_; }
  llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> getBuffer(const llvm::Twine&, int64_t, bool,
                                                               bool) override {
    return std::move(buffer_);
  }
  std::error_code close() override { return {}; }

 private:
  vfs::Status status_;
  std::unique_ptr<llvm::MemoryBuffer> buffer_;
};

class AdaptingFileSystem : public vfs::ProxyFileSystem {
 public:
  explicit AdaptingFileSystem(InputFiles& inputs)
      : ProxyFileSystem(vfs::createPhysicalFileSystem()), inputs_(inputs) {}

  llvm::ErrorOr<vfs::Status> status(const llvm::Twine& path) override {
    auto found = ProxyFileSystem::status(path);
    if (!found) note(path, kMissing);
    if (found && found->isDirectory()) note(path, kFolder);
    if (!found || !found->isRegularFile() || found->getName().starts_with("/usr/bin")) return found;
    auto file = openFileForRead(path);  // Adapting a file changes its size.
    return file ? (*file)->status() : found;
  }

  llvm::ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const llvm::Twine& path) override {
    auto file = ProxyFileSystem::openFileForRead(path);
    if (!file) {
      note(path, kMissing);
      return file;
    }
    auto found = (*file)->status();
    if (!found || !found->isRegularFile()) return file;
    auto buffer = (*file)->getBuffer(path);
    if (!buffer) return buffer.getError();
    const llvm::StringRef content = (*buffer)->getBuffer();
    note(path, contentHash(content));
    const std::string adapted = acceptPartialFriends(acceptElaboratedAliases(content));
    if (adapted != content) *buffer = llvm::MemoryBuffer::getMemBufferCopy(adapted, path);
    return std::make_unique<LoadedFile>(*found, std::move(*buffer));
  }

 private:
  void note(const llvm::Twine& path, uint64_t print) {
    llvm::SmallString<256> full;
    path.toVector(full);
    if (!makeAbsolute(full) && !full.starts_with(kBuiltinFolder)) inputs_[full.str().str()] = print;
  }

  InputFiles& inputs_;
};

/// Whether `rest` begins with a name such as `T::` or `T<U>::`.
bool startsQualifiedName(llvm::StringRef rest) {
  const llvm::StringRef after =
      rest.drop_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
  if (after.size() == rest.size()) return false;
  if (after.starts_with("<")) return after.take_front(after.find_first_of(";{\n")).contains(">::");
  return after.starts_with("::");
}

}  // namespace

uint64_t fingerprint(const std::string& path) {
  llvm::sys::fs::file_status status;
  if (llvm::sys::fs::status(path, status)) return kMissing;
  if (llvm::sys::fs::is_directory(status)) return kFolder;
  auto buffer = llvm::MemoryBuffer::getFile(path, false, /*RequiresNullTerminator=*/false);
  return buffer ? contentHash((*buffer)->getBuffer()) : kMissing;
}

std::string acceptElaboratedAliases(std::string_view source) {
  const llvm::StringRef text(source);
  const llvm::StringRef keyword = "class ";
  std::string result;
  size_t copied = 0;
  for (size_t at = text.find(keyword); at != llvm::StringRef::npos;
       at = text.find(keyword, at + 1)) {
    if (!text.take_front(at).rtrim().ends_with("=")) continue;
    if (!startsQualifiedName(text.drop_front(at + keyword.size()).ltrim())) continue;
    result.append(text.slice(copied, at)).append("typename ");
    copied = at + keyword.size();
  }
  return result.append(text.drop_front(copied));
}

std::string acceptPartialFriends(std::string source) {
  const llvm::StringRef text(source);
  const llvm::StringRef keyword = "friend ";
  for (size_t at = text.find(keyword); at != llvm::StringRef::npos;
       at = text.find(keyword, at + 1)) {
    const llvm::StringRef before = text.take_front(at).rtrim();
    const size_t end = text.find_first_of("(;{", at);
    const llvm::StringRef head = text.slice(at, end).rtrim();
    if (!before.ends_with(">") || end == llvm::StringRef::npos || text[end] != '(' ||
        !head.ends_with(">") || head.contains("operator") ||
        !before.substr(before.find_last_of(";{}") + 1).contains("template"))
      continue;
    size_t open = head.size();
    for (int depth = 0; open > 0 && (open == head.size() || depth > 0); --open)
      depth += static_cast<int>(head[open - 1] == '>') - static_cast<int>(head[open - 1] == '<');
    // `std::function<void(int)> f` has a parenthesis before its name.
    if (open == 0 || head.count('<') != head.count('>')) continue;
    for (size_t i = at + open; i < at + head.size(); ++i)
      if (source[i] != '\n') source[i] = ' ';
  }
  return source;
}

llvm::IntrusiveRefCntPtr<vfs::FileSystem> sourceFileSystem(const UnitRequest& request,
                                                           InputFiles& inputs) {
  auto builtin = llvm::makeIntrusiveRefCnt<vfs::InMemoryFileSystem>();
  for (const Resource& file : resources()) {
    auto add = [&](const llvm::Twine& path) {
      builtin->addFile(path, 0, llvm::MemoryBuffer::getMemBuffer(file.content, file.name));
    };
    add(llvm::Twine(kBuiltinFolder) + "/" + file.name);
    if (llvm::StringRef name = file.name;
        name.consume_front("cuda/") &&
        (name.starts_with("cooperative_groups") || name == "cub/util_allocator.cuh"))
      add(llvm::Twine(kBuiltinFolder) + kStandInFolder + name);
  }
  for (const auto& [path, text] : request.standIns)
    builtin->addFile(path, 0, llvm::MemoryBuffer::getMemBufferCopy(text, path));
  auto all = llvm::makeIntrusiveRefCnt<vfs::OverlayFileSystem>(
      llvm::makeIntrusiveRefCnt<AdaptingFileSystem>(inputs));
  all->pushOverlay(builtin);
  // A build folder that was removed matters only if a relative path is then not found.
  [[maybe_unused]] const std::error_code ignored =
      all->setCurrentWorkingDirectory(request.directory);
  return all;
}

}  // namespace vramscope
