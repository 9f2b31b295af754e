#pragma once

// Questions about paths and text files that every part of a project raises.

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace vramscope {

using Path = std::filesystem::path;

/// `path` from `directory`, absolute, with links resolved as far as it exists. A leading `~/` is
/// the home folder.
Path resolvePath(const Path& directory, const Path& path);

/// Whether `path` is `directory` or lies below it. Both are resolved already.
bool isWithin(const Path& path, const Path& directory);

/// `path` from `directory` with forward slashes; empty for the directory itself.
std::string relativeName(const Path& path, const Path& directory);

/// `directory` and its parents, innermost first, as far as they may belong to its project: up to
/// the top of its git checkout, and never into a folder that all users share, such as /tmp.
std::vector<Path> enclosingFolders(const Path& directory);

/// The top of the git checkout that holds `directory`, if one does.
std::optional<Path> checkoutTop(const Path& directory);

/// The entries of a folder in sorted order; none when it cannot be read.
std::vector<Path> listFolder(const Path& directory);

bool isFile(const Path& path);
bool isFolder(const Path& path);

/// A glob that is written from `directory`, as one that matches absolute paths.
std::string anchorGlob(const Path& directory, std::string_view glob);

/// Whether one of the anchored `globs` matches `path` or a folder above it. `*` crosses folders.
bool matchesAny(const std::vector<std::string>& globs, const Path& path);

/// A text file as UTF-8, whether it was saved with a byte order mark, as UTF-16 or as Latin-1.
/// Throws UserError with the system's reason.
std::string readText(const Path& path);

/// The value of an environment variable; empty when it is not set.
std::string environment(const char* name);

/// `word` as one argument of a shell command that a message suggests.
std::string shellQuote(std::string_view word);

/// Where the files of a working tree are when a revision stands in for it.
struct Relocation {
  Path from;  ///< The top of the working tree; empty when nothing is moved.
  Path to;    ///< The top of the revision's copy.

  /// The place of `path` in the copy, whether or not anything is there.
  Path apply(const Path& path) const;
  /// The same, but `path` itself when the copy has nothing there.
  Path prefer(const Path& path) const;
  /// The place in the working tree of a path in the copy.
  Path undo(const Path& path) const;
};

}  // namespace vramscope
