#include "reports/repository_paths.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/Path.h>

namespace vramscope {
namespace {

std::optional<std::string> joinPath(llvm::StringRef folder, llvm::StringRef name) {
  llvm::SmallString<128> path(folder);
  llvm::sys::path::append(path, name);
  llvm::sys::path::remove_dots(path, /*remove_dot_dot=*/true);
  if (name.empty() || name.starts_with("/") || path.starts_with("../")) return std::nullopt;
  return path.str().str();
}

}  // namespace

RepositoryPaths::RepositoryPaths(const Map& map, std::string prefix) : prefix_(std::move(prefix)) {
  for (const Dependency& dependency : map.dependencies) folders_.push_back({dependency.name});
}

void RepositoryPaths::place(const std::string& dependency, const std::string& folder) {
  for (Folder& known : folders_)
    if (known.dependency == dependency) known.place = folder;
}

std::optional<std::string> RepositoryPaths::of(const std::string& mapFileName) const {
  for (const Folder& folder : folders_)
    if (llvm::StringRef name = mapFileName; name.consume_front(folder.dependency + "/"))
      return folder.place ? joinPath(*folder.place, name) : std::nullopt;
  return joinPath(prefix_, mapFileName);
}

Frame RepositoryPaths::anchor(const Frame& site, const Event* event) const {
  if (event == nullptr || of(site.at.file)) return site;
  for (const Frame& frame : llvm::reverse(event->path))
    if (of(frame.at.file)) return frame;
  return site;
}

}  // namespace vramscope
