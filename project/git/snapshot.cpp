#include "project/git/snapshot.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>

#include <set>

#include "project/discovery/sources.h"
#include "project/git/scratch.h"
#include "support/error.h"

namespace vramscope {
namespace {

namespace fs = std::filesystem;

/// It is an error only for a unit that reads the file.
constexpr std::string_view kMissingObject =
    "#error \"git lacks this file's content; run git fetch --refetch\"\n";

bool isWanted(const Path& file) {
  return isSourceFile(file) || file.extension() == ".rs" || file.extension() == ".toml" ||
         file.extension() == ".go" || file.filename() == "Cargo.lock";
}

class SnapshotWriter {
 public:
  SnapshotWriter(const Repository& repository, Path destination)
      : repository_(repository), destination_(std::move(destination)) {}

  void write(const std::string& commit) {
    // Searches for configs and lock files stop at the top of a checkout.
    std::error_code error;
    fs::create_directories(destination_ / ".git", error);
    requireRoom(error);
    std::vector<TreeEntry> links;
    for (TreeEntry& entry : repository_.tree(commit)) {
      if (!isWithin((destination_ / entry.path).lexically_normal(), destination_)) continue;
      switch (entry.kind) {
        case TreeEntry::Kind::File: unwritten_.push_back(std::move(entry)); break;
        case TreeEntry::Kind::Link: links.push_back(std::move(entry)); break;
        case TreeEntry::Kind::Submodule: writeSubmodule(entry); break;
      }
    }
    writeTracked(isWanted);
    for (const std::string& name : repository_.ignored())
      forEachSource(name, &SnapshotWriter::copy);
    for (const std::string& name : repository_.untracked()) offerUntracked(name);
    writeIncluded();
    // Links come last, so that no file is written through one.
    writeLinks(links);
  }

 private:
  template <class Predicate>
  void writeTracked(Predicate wanted) {
    std::vector<TreeEntry> chosen;
    std::erase_if(unwritten_, [&](const TreeEntry& entry) {
      if (!wanted(Path(entry.path))) return false;
      chosen.push_back(entry);
      return true;
    });
    const std::vector<std::optional<std::string>> contents = repository_.contents(chosen);
    for (const auto& [entry, content] : llvm::zip_equal(chosen, contents))
      if (content || isSourceFile(entry.path))
        store(entry.path, content ? *content : kMissingObject);
  }

  void store(const std::string& name, std::string_view content) {
    const Path file = destination_ / name;
    writeScratchFile(file, content);
    noteWritten(file);
  }

  /// From the working tree, unless the revision has a file of its own there.
  void copy(const Path& source) {
    const std::string name = relativeName(source, repository_.top());
    if (llvm::sys::fs::access((destination_ / name).native(), llvm::sys::fs::AccessMode::Exist) !=
        std::errc::no_such_file_or_directory)
      return;
    if (const auto buffer = llvm::MemoryBuffer::getFile(source.native()))
      store(name, (*buffer)->getBuffer());
  }

  void noteWritten(const Path& file) {
    writtenNames_.insert(file.filename());
    if (!llvm::is_contained({".toml", ".lock", ".rs"}, file.extension().native()))
      unscanned_.push_back(file);
  }

  void forEachSource(const std::string& name, void (SnapshotWriter::*action)(const Path&)) {
    const Path path = repository_.top() / name;
    if (isFile(path) && isSourceFile(path)) (this->*action)(path);
    if (!isFolder(path) || isToolFolder(path) || fs::is_symlink(path)) return;
    for (const Path& file : listSources(path)) (this->*action)(file);
  }

  /// An untracked file belongs to the change, unless the revision includes it. A clone inside the
  /// tree belongs to neither side.
  void offerUntracked(const std::string& name) {
    const bool isClone = isFolder(repository_.top() / name / ".git");
    forEachSource(name, isClone ? &SnapshotWriter::copy : &SnapshotWriter::offer);
  }

  void offer(const Path& file) { offered_.push_back(file); }

  /// Files with unusual extensions, and untracked ones, that a written file includes.
  void writeIncluded() {
    while (!unscanned_.empty()) {
      std::set<Path> names;
      Outlines outlines;
      for (const Path& file : std::exchange(unscanned_, {}))
        for (const Include& include : outlines.of(file).includes)
          names.insert(Path(include.name).filename());
      writeTracked([&](const Path& file) { return names.contains(file.filename()); });
      for (const Path& file : offered_)
        if (names.contains(file.filename()) && !writtenNames_.contains(file.filename())) copy(file);
    }
  }

  void writeLinks(const std::vector<TreeEntry>& links) {
    const std::vector<std::optional<std::string>> targets = repository_.contents(links);
    for (const auto& [link, target] : llvm::zip_equal(links, targets)) {
      const Path file = destination_ / link.path;
      if (!target || !isWithin(resolvePath(".", file.parent_path()), destination_)) continue;
      const Path original = (repository_.top() / link.path).parent_path() / *target;
      const Relocation move{repository_.top(), destination_};
      std::error_code error;
      fs::create_directories(file.parent_path(), error);
      if (!error) fs::create_symlink(move.prefer(original.lexically_normal()), file, error);
      requireRoom(error);
    }
  }

  /// One that is not checked out is empty on both sides.
  void writeSubmodule(const TreeEntry& entry) {
    const std::optional<Repository> submodule = repository_.submodule(entry.path);
    if (!submodule) return;
    if (submodule->hasCommit(entry.object)) {
      SnapshotWriter(*submodule, destination_ / entry.path).write(entry.object);
    } else if (llvm::any_of(listSources(submodule->top()), isCudaFile)) {
      throw UserError("the submodule " + entry.path + " lacks the commit " + entry.object +
                      ". Fetch it:\n    git -C " + shellQuote(submodule->top().native()) +
                      " fetch origin " + entry.object);
    }
  }

  const Repository& repository_;
  Path destination_;
  std::vector<TreeEntry> unwritten_;
  std::vector<Path> offered_;
  std::vector<Path> unscanned_;
  std::set<Path> writtenNames_;
};

}  // namespace

Relocation writeSnapshot(const Repository& repository, const std::string& commit,
                         const Path& destination) {
  SnapshotWriter(repository, destination).write(commit);
  return {repository.top(), destination};
}

}  // namespace vramscope
