#include "project/paths.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/GlobPattern.h>
#include <llvm/Support/Process.h>

#include <algorithm>
#include <array>

#include "analyzer/json/encoding.h"
#include "support/error.h"
#include "support/files.h"

namespace vramscope {
namespace {

namespace fs = std::filesystem;

bool isUtf8(std::string_view text) {
  const auto* begin = reinterpret_cast<const llvm::UTF8*>(text.data());
  return llvm::isLegalUTF8String(&begin, begin + text.size()) != 0;
}

std::string latin1ToUtf8(std::string_view text) {
  std::string result;
  for (const char byte : text) {
    std::array<char, UNI_MAX_UTF8_BYTES_PER_CODE_POINT> encoded{};
    char* end = encoded.data();
    llvm::ConvertCodePointToUTF8(static_cast<unsigned char>(byte), end);
    result.append(encoded.data(), end);
  }
  return result;
}

bool isCheckout(const Path& folder) { return isFolder(folder / ".git") || isFile(folder / ".git"); }

bool isShared(const Path& folder) {
  std::error_code error;
  const fs::perms permissions = fs::status(folder, error).permissions();
  return !folder.has_relative_path() ||
         (!error && (permissions & fs::perms::sticky_bit) != fs::perms::none);
}

Path moved(const Path& path, const Path& from, const Path& to) {
  if (from.empty() || !isWithin(path, from)) return path;
  return path == from ? to : to / path.lexically_relative(from);
}

}  // namespace

Path resolvePath(const Path& directory, const Path& path) {
  llvm::SmallString<256> expanded;
  llvm::sys::fs::expand_tilde(path.string(), expanded);
  const Path joined = fs::absolute(directory / expanded.str().str());
  std::error_code error;
  Path resolved = fs::weakly_canonical(joined, error);
  if (error) resolved = joined.lexically_normal();
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

bool isWithin(const Path& path, const Path& directory) {
  return std::ranges::mismatch(directory, path).in1 == directory.end();
}

std::string relativeName(const Path& path, const Path& directory) {
  return path == directory ? "" : path.lexically_relative(directory).generic_string();
}

std::vector<Path> enclosingFolders(const Path& directory) {
  std::vector<Path> folders{directory};
  while (!isCheckout(folders.back()) && !isShared(folders.back().parent_path()))
    folders.push_back(folders.back().parent_path());
  return folders;
}

std::optional<Path> checkoutTop(const Path& directory) {
  Path top = enclosingFolders(directory).back();
  return isCheckout(top) ? std::optional(std::move(top)) : std::nullopt;
}

std::vector<Path> listFolder(const Path& directory) {
  std::vector<Path> entries;
  std::error_code error;
  for (fs::directory_iterator it(directory, error), end; !error && it != end; it.increment(error))
    entries.push_back(it->path());
  std::ranges::sort(entries);
  return entries;
}

bool isFile(const Path& path) { return llvm::sys::fs::is_regular_file(path.native()); }

bool isFolder(const Path& path) { return llvm::sys::fs::is_directory(path.native()); }

std::string anchorGlob(const Path& directory, std::string_view glob) {
  std::string literal;
  for (const char c : directory.native()) {
    if (llvm::StringRef("*?[]\\").contains(c)) literal += '\\';
    literal += c;
  }
  std::string anchored = (Path(literal) / glob).lexically_normal().string();
  // `*` crosses folders already, and `**/` must match no folder at all too.
  for (size_t at = 0; (at = anchored.find("**/", at)) != std::string::npos;)
    anchored.replace(at, 3, "*");
  return llvm::StringRef(anchored).rtrim('/').str();
}

bool matchesAny(const std::vector<std::string>& globs, const Path& path) {
  for (const std::string& glob : globs) {
    llvm::Expected<llvm::GlobPattern> pattern = llvm::GlobPattern::create(glob);
    if (!pattern) throw UserError("`" + glob + "`: " + llvm::toString(pattern.takeError()));
    for (Path part = path; part.has_relative_path(); part = part.parent_path())
      if (pattern->match(part.native())) return true;
  }
  return false;
}

std::string readText(const Path& path) {
  const std::string text = decodeText(readFile(path));
  return isUtf8(text) ? text : latin1ToUtf8(text);
}

std::string environment(const char* name) { return llvm::sys::Process::GetEnv(name).value_or(""); }

std::string shellQuote(std::string_view word) {
  const auto isPlain = [](char c) {
    return llvm::isAlnum(c) || llvm::StringRef("_-+=.,:/@").contains(c);
  };
  if (!word.empty() && std::ranges::all_of(word, isPlain)) return std::string(word);
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

Path Relocation::apply(const Path& path) const { return moved(path, from, to); }

Path Relocation::prefer(const Path& path) const {
  const Path copy = apply(path);
  return llvm::sys::fs::exists(copy.native()) ? copy : path;
}

Path Relocation::undo(const Path& path) const { return moved(path, to, from); }

}  // namespace vramscope
