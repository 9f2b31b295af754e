#include "tests/workspace/workspace.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Program.h>

#include <stdexcept>

#include "project/paths.h"
#include "support/error.h"
#include "support/files.h"

namespace vramscope::test {

namespace fs = std::filesystem;

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "exit " << outcome.status << "\n" << outcome.out << outcome.err;
}

Workspace::Workspace() {
  llvm::SmallString<128> folder;
  if (llvm::sys::fs::createUniqueDirectory("vramscope-test", folder))
    throw std::runtime_error("cannot make a temporary folder");
  home_ = fs::canonical(folder.str().str());
  root_ = home_ / "work";
  fs::create_directory(root_);
  fs::create_directory(home_ / "tmp");
}

Workspace::~Workspace() {
  std::error_code ignored;
  fs::remove_all(home_, ignored);
}

void Workspace::write(const std::string& name, const std::string& content) const {
  fs::create_directories((root_ / name).parent_path());
  writeFileAtomically(root_ / name, content);
}

std::string Workspace::read(const std::string& name) const { return readFile(root_ / name); }

void Workspace::replace(const std::string& name, const std::string& from,
                        const std::string& to) const {
  std::string text = read(name);
  size_t at = text.find(from);
  if (at == std::string::npos) throw std::runtime_error(name + " does not hold: " + from);
  for (; at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  write(name, text);
}

Outcome Workspace::shell(const std::string& script) const {
  // Tests share one cache, which is keyed by content, so that a fixture is parsed once.
  const std::string prologue = "export HOME=" + shellQuote(home_.native()) +
                               " BUILD=" + shellQuote(VRAMSCOPE_BINARY_DIR) +
                               " SOURCE=" + shellQuote(VRAMSCOPE_SOURCE_DIR) + R"(
export PATH="$BUILD:$PATH" TMPDIR="$HOME/tmp" VRAMSCOPE_CACHE_DIR="$BUILD/test-cache"
unset CARGO_HOME XDG_CONFIG_HOME NO_COLOR CLICOLOR_FORCE "${!GIT_@}"
export GIT_CONFIG_NOSYSTEM=1 GIT_ALLOW_PROTOCOL=file
export GIT_{AUTHOR,COMMITTER}_NAME=test GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.invalid
cd "$HOME/work"
exec > "$HOME/out" 2> "$HOME/err" < /dev/null
)";
  const llvm::ErrorOr<std::string> bash = llvm::sys::findProgramByName("bash");
  if (!bash) throw std::runtime_error("the tests need bash");
  const int status = llvm::sys::ExecuteAndWait(*bash, {"bash", "-c", prologue + script});
  return {status, readFile(home_ / "out"), readFile(home_ / "err")};
}

std::string Workspace::must(const std::string& script) const {
  const Outcome outcome = shell("set -e\n" + script);
  if (outcome.status != 0) throw std::runtime_error(script + " failed: " + outcome.err);
  return outcome.out;
}

void Workspace::commit(const std::string& folder) const {
  must("cd " + shellQuote(folder) +
       "; [ -e .git ] || git init -q -b main; git add -A; git commit -q --allow-empty -m change");
}

std::string errorOf(const std::function<void()>& action) {
  try {
    action();
  } catch (const UserError& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace vramscope::test
