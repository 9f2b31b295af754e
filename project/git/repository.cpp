#include "project/git/repository.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Program.h>
#include <unistd.h>

#include <array>

#include "support/error.h"
#include "support/files.h"

namespace vramscope {
namespace {

using llvm::StringRef;

/// More than a file system keeps in an inode.
constexpr size_t kProbeBytes = 8192;

/// Hooks run with variables that tie git to one repository, which a submodule is not.
std::vector<StringRef> gitEnvironment() {
  std::vector<StringRef> variables{"GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0"};
  for (char** entry = environ; *entry != nullptr; ++entry)
    if (!llvm::is_contained({"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"},
                            StringRef(*entry).split('=').first))
      variables.emplace_back(*entry);
  return variables;
}

llvm::SmallVector<StringRef> records(StringRef text) {
  llvm::SmallVector<StringRef> parts;
  text.split(parts, '\0', /*MaxSplit=*/-1, /*KeepEmpty=*/false);
  return parts;
}

std::string firstLine(StringRef text) { return text.split('\n').first.str(); }

/// The command that brings `revision` into a clone that lacks it.
std::string fetchCommand(StringRef revision, bool shallow) {
  std::string fetch = shallow ? "git fetch --unshallow origin" : "git fetch origin";
  if (revision.starts_with("HEAD") || revision.find_first_of("~^@") != StringRef::npos)
    return fetch;
  if (revision.size() >= 7 && llvm::all_of(revision, llvm::isHexDigit))
    return revision.size() < 40 ? fetch : fetch + " " + revision.str();
  if (revision.consume_front("origin/"))
    return fetch + " " + shellQuote(revision.str() + ":refs/remotes/origin/" + revision.str());
  return fetch + " " + shellQuote(revision.str() + ":" + revision.str());
}

}  // namespace

Repository Repository::holding(const Path& path, const ScratchFolder& scratch) {
  Path folder = path;
  while (!isFolder(folder)) folder = folder.parent_path();
  const Repository probe(folder, scratch);
  const Output top = probe.run({"rev-parse", "--show-toplevel"});
  if (top.succeeded) return {resolvePath(folder, firstLine(top.text)), scratch};
  const Output bare = probe.run({"rev-parse", "--absolute-git-dir"});
  if (bare.succeeded) return {resolvePath(folder, firstLine(bare.text)), scratch};
  throw UserError("--base needs a git repository at " + path.string() +
                  "; without one, compare with a stored map by --baseline. git says:\n  " +
                  StringRef(top.errors).trim().str());
}

std::optional<Repository> Repository::submodule(const std::string& path) const {
  const Path folder = top_ / path;
  if (checkoutTop(folder) != folder) return std::nullopt;
  return Repository(folder, *scratch_);
}

bool Repository::hasCommit(const std::string& revision) const {
  return run({"cat-file", "-e", revision + "^{commit}"}).succeeded;
}

bool Repository::isShallow() const {
  return run({"rev-parse", "--is-shallow-repository"}).text.starts_with("true");
}

std::string Repository::commit(const std::string& revision) const {
  const Output found =
      run({"rev-parse", "--verify", "--quiet", "--end-of-options", revision + "^{commit}"});
  if (found.succeeded) return firstLine(found.text);
  const std::string unknown = "git does not know the revision `" + revision + "`";
  if (revision != "HEAD" && hasCommit("origin/" + revision))
    throw UserError(unknown + "; did you mean `origin/" + revision + "`?");
  const bool shallow = isShallow();
  throw UserError(unknown + (shallow ? " in this shallow clone" : "") +
                  ". Check its spelling, or fetch it:\n    " + fetchCommand(revision, shallow));
}

std::string Repository::mergeBase(const std::string& base, const std::string& head) const {
  const Output found = run({"merge-base", commit(base), commit(head)});
  if (found.succeeded) return firstLine(found.text);
  const std::string pair = "`" + base + "` and `" + head + "`";
  if (isShallow())
    throw UserError(
        "this shallow clone does not reach the merge base of " + pair +
        ". Deepen it (in actions/checkout: fetch-depth: 0):\n    git fetch --unshallow");
  throw UserError(pair + " have no history in common; map each and compare with `vramscope diff`");
}

std::vector<TreeEntry> Repository::tree(const std::string& commit) const {
  const std::string listing = require({"ls-tree", "-r", "-z", "--full-tree", commit});
  std::vector<TreeEntry> entries;
  for (const StringRef record : records(listing)) {
    // MODE TYPE OBJECT<tab>PATH
    const auto [facts, path] = record.split('\t');
    const auto kind = facts.starts_with("160000")   ? TreeEntry::Kind::Submodule
                      : facts.starts_with("120000") ? TreeEntry::Kind::Link
                                                    : TreeEntry::Kind::File;
    entries.push_back({kind, facts.rsplit(' ').second.str(), path.str()});
  }
  return entries;
}

std::vector<std::optional<std::string>> Repository::contents(
    const std::vector<TreeEntry>& entries) const {
  if (entries.empty()) return {};
  std::string names;
  for (const TreeEntry& entry : entries) names += entry.object + "\n";
  const std::string stream = require({"cat-file", "--batch"}, names);

  std::vector<std::optional<std::string>> found(entries.size());
  StringRef rest = stream;
  for (std::optional<std::string>& content : found) {
    // "OBJECT blob SIZE", the content and a line break; or "OBJECT missing".
    StringRef header;
    std::tie(header, rest) = rest.split('\n');
    size_t size = 0;
    if (header.rsplit(' ').second.getAsInteger(10, size)) continue;
    content = rest.substr(0, size);
    rest = rest.substr(size + 1);
  }
  return found;
}

std::vector<std::string> Repository::listOthers(bool ignored) const {
  std::vector<std::string> arguments{"ls-files", "-z", "--others", "--exclude-standard",
                                     "--directory"};
  if (ignored) arguments.emplace_back("--ignored");
  // A bare repository has no working tree, and so nothing to list.
  const Output listing = run(arguments);
  std::vector<std::string> paths;
  for (const StringRef path : records(listing.text)) paths.push_back(path.rtrim('/').str());
  return paths;
}

std::vector<std::string> Repository::untracked() const { return listOthers(false); }

std::vector<std::string> Repository::ignored() const { return listOthers(true); }

std::string Repository::formerName(const std::string& path, const std::string& commit,
                                   const std::string& head) const {
  std::vector<std::string> arguments{head.empty() ? "diff-index" : "diff-tree",
                                     "-r",
                                     "-z",
                                     "-M",
                                     "--diff-filter=R",
                                     "--name-status",
                                     commit};
  if (!head.empty()) arguments.push_back(head);
  const Output renames = run(arguments);
  // STATUS, OLD, NEW
  const llvm::SmallVector<StringRef> fields = records(renames.text);
  for (size_t i = 2; i < fields.size(); i += 3)
    if (fields[i] == path) return fields[i - 1].str();
  return path;
}

Repository::Output Repository::run(const std::vector<std::string>& arguments,
                                   const std::string& input) const {
  const llvm::ErrorOr<std::string> git = llvm::sys::findProgramByName("git");
  if (!git) throw UserError("--base needs the git program, which is not on PATH; install git");
  std::vector<StringRef> words{"git", "-C", top_.native()};
  llvm::append_range(words, arguments);

  const Path in = scratch_->path() / "git-input";
  const Path out = scratch_->path() / "git-output";
  const Path errors = scratch_->path() / "git-errors";
  const Path probe = scratch_->path() / "probe";
  writeScratchFile(in, input);
  const std::array<std::optional<StringRef>, 3> redirects{in.native(), out.native(),
                                                          errors.native()};
  const int status = llvm::sys::ExecuteAndWait(*git, words, gitEnvironment(), redirects);
  // git cannot tell of a full folder, since its complaint would go there too.
  if (status != 0) writeScratchFile(probe, std::string(kProbeBytes, ' '));
  Output output{status == 0, readFile(out), readFile(errors)};
  // A redirect does not truncate, so the next command needs new files.
  std::filesystem::remove(out);
  std::filesystem::remove(errors);
  std::filesystem::remove(probe);
  return output;
}

std::string Repository::require(const std::vector<std::string>& arguments,
                                const std::string& input) const {
  Output output = run(arguments, input);
  if (!output.succeeded)
    throw UserError("git " + arguments.front() + " failed in " + top_.string() + ": " +
                    StringRef(output.errors).trim().str());
  return std::move(output.text);
}

}  // namespace vramscope
