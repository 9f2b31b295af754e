#include "matchers/unit_cache.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/xxhash.h>

#include <algorithm>
#include <filesystem>

#include "analyzer/ir/serialize.h"
#include "matchers/toolchain.h"
#include "support/build_identity.h"
#include "support/error.h"
#include "support/files.h"

namespace vramscope {
namespace {

namespace fs = std::filesystem;

/// Enough for a few branches and the bases that they are checked against.
constexpr size_t kVersionsKept = 8;

std::string hashText(llvm::StringRef text) { return llvm::utohexstr(llvm::xxh3_64bits(text)); }

std::vector<fs::path> newestFirst(const std::string& folder) {
  std::vector<std::pair<fs::file_time_type, fs::path>> dated;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error))
    if (entry.path().extension() == ".unit")
      dated.emplace_back(entry.last_write_time(error), entry.path());
  std::ranges::sort(dated, std::greater{});
  std::vector<fs::path> paths;
  paths.reserve(dated.size());
  for (auto& [time, path] : dated) paths.push_back(std::move(path));
  return paths;
}

}  // namespace

UnitCache::UnitCache(const UnitRequest& request, const FrontendOptions& options) : names_(request) {
  if (options.cacheDirectory.empty()) return;
  std::string key = buildIdentity() + (options.readsKernels ? "+\n" : "\n") +
                    options.toolkitInclude + '\n' +
                    std::to_string(static_cast<int>(request.language));
  for (const std::string& part : {request.file, request.directory})
    key += '\n' + names_.portable(part) + '\n' + names_.display(part);
  for (const std::string& flag : toolchain().command) key += '\n' + flag;
  for (const std::string& flag : request.flags) key += '\n' + names_.portable(flag);
  for (const auto& [path, text] : request.standIns) key += '\n' + names_.portable(path) + text;
  for (const std::string& run : request.runClasses) key += '\n' + run;
  for (const char* variable : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"})
    if (const char* value = std::getenv(variable)) key += '\n' + std::string(value);
  folder_ = options.cacheDirectory + "/units/" + hashText(key);
}

// An entry is named after the hash of its manifest, which is a line for each input; a NUL and the
// unit follow.
std::optional<ir::Unit> UnitCache::find(InputFiles& seen) const {
  if (folder_.empty()) return std::nullopt;
  auto unchanged = [&](llvm::StringRef line) {
    const auto [print, path] = line.split(' ');
    const auto [entry, isNew] = seen.try_emplace(names_.local(path), kMissing);
    if (isNew) entry->second = fingerprint(entry->first);
    return print == llvm::utohexstr(entry->second);
  };
  for (const fs::path& path : newestFirst(folder_)) {
    auto buffer = llvm::MemoryBuffer::getFile(path.string(), false, false);
    if (!buffer) continue;
    const auto [manifest, bytes] = (*buffer)->getBuffer().split('\0');
    if (hashText(manifest) != path.stem()) continue;
    if (!llvm::all_of(llvm::split(manifest.rtrim('\n'), '\n'), unchanged)) continue;
    if (std::optional<ir::Unit> unit = ir::deserialize(bytes)) return unit;
  }
  return std::nullopt;
}

void UnitCache::store(const std::string& serializedUnit, const InputFiles& inputs) const {
  if (folder_.empty()) return;
  std::string manifest;
  for (const auto& [path, print] : inputs)
    manifest += llvm::utohexstr(print) + ' ' + names_.portable(path) + '\n';
  std::error_code error;
  fs::create_directories(folder_, error);
  try {
    writeFileAtomically(folder_ + "/" + hashText(manifest) + ".unit",
                        manifest + '\0' + serializedUnit);
  } catch (const UserError&) {
    return;
  }
  const std::vector<fs::path> versions = newestFirst(folder_);
  for (size_t i = kVersionsKept; i < versions.size(); ++i) fs::remove(versions[i], error);
}

}  // namespace vramscope
