#pragma once

// Reads a git repository through the git program. Nothing here writes to it.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "project/git/scratch.h"
#include "project/paths.h"

namespace vramscope {

struct TreeEntry {
  enum class Kind : uint8_t { File, Link, Submodule };

  Kind kind = Kind::File;
  std::string object;
  std::string path;  ///< From the repository's top.
};

class Repository {
 public:
  /// The repository that holds `path`, which need not exist. Throws UserError when there is none.
  static Repository holding(const Path& path, const ScratchFolder& scratch);

  /// The top of the working tree; for a bare repository, its folder.
  const Path& top() const { return top_; }

  /// The submodule at `path`, if it is checked out.
  std::optional<Repository> submodule(const std::string& path) const;

  /// The commit that `revision` names. Throws UserError with the command that fetches it.
  std::string commit(const std::string& revision) const;
  bool hasCommit(const std::string& revision) const;

  /// The merge base of two revisions. Throws UserError with the command that fetches it.
  std::string mergeBase(const std::string& base, const std::string& head) const;

  std::vector<TreeEntry> tree(const std::string& commit) const;

  /// The content of each entry; nothing for one that the repository lacks.
  std::vector<std::optional<std::string>> contents(const std::vector<TreeEntry>& entries) const;

  /// What the working tree has and git does not track, from the top. A folder that holds nothing
  /// tracked stands for all in it.
  std::vector<std::string> untracked() const;
  std::vector<std::string> ignored() const;

  /// The name at `commit` of the file that is `path` at `head`, or in the working tree when `head`
  /// is empty.
  std::string formerName(const std::string& path, const std::string& commit,
                         const std::string& head) const;

 private:
  struct Output {
    bool succeeded = false;
    std::string text;
    std::string errors;
  };

  Repository(Path top, const ScratchFolder& scratch) : top_(std::move(top)), scratch_(&scratch) {}

  Output run(const std::vector<std::string>& arguments, const std::string& input = "") const;
  /// The output of a command that must succeed.
  std::string require(const std::vector<std::string>& arguments,
                      const std::string& input = "") const;
  std::vector<std::string> listOthers(bool ignored) const;
  bool isShallow() const;

  Path top_;
  const ScratchFolder* scratch_;
};

}  // namespace vramscope
