#include "analyzer/working_folder.h"

#include <llvm/Support/FileSystem.h>

#include <algorithm>

#include "support/read_log.h"

namespace vramscope {

namespace fs = std::filesystem;

WorkingFolder::WorkingFolder(const fs::path& folder, std::span<const std::string> arguments)
    : folder_(fs::weakly_canonical(folder)) {
  for (const llvm::StringRef word : arguments)
    for (const llvm::StringRef name : {word, word.split('=').second}) named_.insert(resolve(name));
}

/// Empty if the links do not end.
fs::path WorkingFolder::resolve(llvm::StringRef name) const {
  std::error_code ignored;
  return fs::weakly_canonical(folder_ / name.str(), ignored);
}

std::string WorkingFolder::identityOf(llvm::StringRef name) const {
  std::string path = resolve(name).string();
  llvm::sys::fs::UniqueID id{};
  if (llvm::sys::fs::getUniqueID(path, id)) return path;
  return std::to_string(id.getDevice()) + ":" + std::to_string(id.getFile());
}

const WorkingFolder::File* WorkingFolder::find(llvm::StringRef name) {
  const fs::path path = resolve(name);
  const bool isInside = std::ranges::mismatch(folder_, path).in1 == folder_.end();
  if (name.empty() || path.empty() || (!isInside && !named_.contains(path))) return nullptr;
  std::error_code ignored;
  const fs::file_type type = fs::symlink_status(path, ignored).type();
  // `missing/../file` names nothing, though it resolves to a path.
  if (type != fs::status(folder_ / name.str(), ignored).type()) return nullptr;

  const std::scoped_lock lock(mutex_);
  const auto [known, isNew] = byPath_.try_emplace(path);
  if (!isNew) return known->second;
  File file{.id = static_cast<uint32_t>(files_.size())};
  if (type == fs::file_type::regular) {
    auto content = llvm::MemoryBuffer::getFile(path.native(), false, false);
    if (!content) return nullptr;
    noteRead(path);
    file.kind = File::Kind::Regular;
    file.content = std::move(*content);
  } else if (type == fs::file_type::directory) {
    file.kind = File::Kind::Folder;
  } else if (type != fs::file_type::not_found) {
    return nullptr;
  }
  return known->second = &files_.emplace_back(std::move(file));
}

const WorkingFolder::File& WorkingFolder::at(uint32_t id) {
  const std::scoped_lock lock(mutex_);
  return files_[id];
}

std::vector<FileRead> WorkingFolder::filesRead() {
  const std::scoped_lock lock(mutex_);
  std::vector<FileRead> all;
  for (const auto& [path, file] : byPath_)
    if (file != nullptr && file->kind != File::Kind::Folder)
      all.push_back({path.lexically_relative(folder_).string(),
                     file->kind == File::Kind::Regular ? Amount(file->bytes().size()) : Amount()});
  return all;
}

}  // namespace vramscope
