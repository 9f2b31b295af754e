#include "project/discovery/includes.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MemoryBuffer.h>

#include <algorithm>

#include "matchers/toolchain.h"
#include "support/resources.h"

namespace vramscope {
namespace {

/// Far enough for a sample in Samples/GROUP/NAME/src to find Common/, and no further.
constexpr size_t kFoldersAbove = 5;

/// A project's "time.h" must not capture <time.h>, nor its stub of CUDA the real thing.
bool isSystemHeader(const Include& include) {
  if (!include.angled) return false;
  const std::string builtIn = "cuda/" + include.name;
  const bool isStandard = !Path(include.name).has_extension();
  const bool isLibc =
      !Path(include.name).has_parent_path() && isFile(Path(toolchain().libcHeaders) / include.name);
  return isStandard || isLibc ||
         llvm::any_of(resources(), [&](const Resource& file) { return file.name == builtIn; });
}

std::optional<Path> lookUp(const Include& include, const Path& includer,
                           const std::vector<Path>& folders) {
  if (!include.angled && isFile(includer.parent_path() / include.name))
    return includer.parent_path() / include.name;
  for (const Path& folder : folders)
    if (isFile(folder / include.name)) return folder / include.name;
  return std::nullopt;
}

/// The folders that a Makefile names outright after `-I`.
std::vector<Path> foldersOfMakefile(const Path& folder) {
  std::vector<Path> named;
  const auto buffer = llvm::MemoryBuffer::getFile((folder / "Makefile").native());
  llvm::SmallVector<llvm::StringRef> words;
  if (buffer) llvm::SplitString((*buffer)->getBuffer(), words, " \t\r\n=");
  for (llvm::StringRef word : words)
    if (word.consume_front("-I") && word.starts_with(".") && isFolder(folder / word.str()))
      named.push_back(resolvePath(folder, word.str()));
  return named;
}

}  // namespace

size_t commonDepth(const Path& a, const Path& b) {
  return static_cast<size_t>(std::distance(a.begin(), std::ranges::mismatch(a, b).in1));
}

IncludeResolver::IncludeResolver(const Path& root, const std::vector<Path>& candidates,
                                 Outlines& outlines)
    : usualFolders_(foldersOfMakefile(root)), outlines_(outlines) {
  for (const Path& file : candidates) byFileName_.emplace(file.filename(), file);
  std::vector<Path> above = enclosingFolders(root);
  above.resize(std::min(above.size(), kFoldersAbove));
  for (const Path& folder : above) {
    if (folder == "/usr" || folder == "/usr/local") continue;
    for (const char* name : {"include", "inc", "Common", "common", "common/inc", "src"})
      if (isFolder(folder / name)) usualFolders_.push_back(folder / name);
    usualFolders_.push_back(folder);
  }
}

Reach IncludeResolver::follow(const Path& file, const std::vector<Path>& known) {
  Reach reach;
  std::vector<Path> folders = known;
  for (std::vector<Path> pending{file}; !pending.empty();) {
    const Path current = std::move(pending.back());
    pending.pop_back();
    const Outline& outline = outlines_.of(current);
    reach.mentionsCuda |= outline.mentionsCuda;
    for (const Include& include : outline.includes) {
      if (isSystemHeader(include)) continue;
      std::optional<Path> header = lookUp(include, current, folders);
      if (!header) {
        const std::optional<Path> folder = guessFolder(include, current);
        if (!folder) continue;
        folders.push_back(*folder);
        reach.guessed.push_back(*folder);
        header = *folder / include.name;
      }
      const Path resolved = resolvePath(current.parent_path(), *header);
      if (resolved != file && reach.headers.insert(resolved).second) pending.push_back(resolved);
    }
  }
  return reach;
}

std::optional<Path> IncludeResolver::guessFolder(const Include& include,
                                                 const Path& includer) const {
  const std::string suffix = "/" + include.name;
  std::optional<Path> best;
  for (const auto& [name, file] :
       llvm::make_range(byFileName_.equal_range(Path(include.name).filename()))) {
    const std::string& text = file.native();
    // A header that includes its own name wraps another library's.
    if (!text.ends_with(suffix) || file == includer) continue;
    const Path folder = text.substr(0, text.size() - suffix.size());
    if (!best || commonDepth(folder, includer) > commonDepth(*best, includer)) best = folder;
  }
  if (best) return best;
  for (const Path& folder : usualFolders_)
    if (isFile(folder / include.name)) return folder;
  return std::nullopt;
}

}  // namespace vramscope
