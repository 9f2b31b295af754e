#include "matchers/source_files.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/xxhash.h>

#include "matchers/dialect.h"
#include "matchers/file_names.h"
#include "matchers/hip_header.h"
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
    const std::string adapted = inClangsDialect(content);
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

}  // namespace

uint64_t fingerprint(const std::string& path) {
  llvm::sys::fs::file_status status;
  if (llvm::sys::fs::status(path, status)) return kMissing;
  if (llvm::sys::fs::is_directory(status)) return kFolder;
  auto buffer = llvm::MemoryBuffer::getFile(path, false, /*RequiresNullTerminator=*/false);
  return buffer ? contentHash((*buffer)->getBuffer()) : kMissing;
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
  builtin->addFile(llvm::Twine(kBuiltinFolder) + "/hip/hip/names.h", 0,
                   llvm::MemoryBuffer::getMemBuffer(hipNamesHeader()));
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
