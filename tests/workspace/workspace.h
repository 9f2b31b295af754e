#pragma once

// A temporary folder in which tests write files and run the real program.

#include <gmock/gmock.h>

#include <filesystem>
#include <functional>
#include <ostream>
#include <string>

namespace vramscope::test {

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

/// For failure messages.
std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

/// An Outcome with this exit status, and with this text on either stream.
MATCHER_P2(Exits, status, text, "") {
  return arg.status == status && (arg.out + arg.err).find(text) != std::string::npos;
}

class Workspace {
 public:
  Workspace();
  ~Workspace();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  /// Names are relative to this, and commands run in it.
  const std::filesystem::path& root() const { return root_; }
  std::filesystem::path operator/(const std::string& name) const { return root_ / name; }

  void write(const std::string& name, const std::string& content) const;
  std::string read(const std::string& name) const;
  /// Replaces every `from`, of which there must be one.
  void replace(const std::string& name, const std::string& from, const std::string& to) const;

  /// Runs a bash script with `vramscope` on its PATH, no user config of git or Cargo, and $TMPDIR
  /// set to an empty folder of its own.
  Outcome shell(const std::string& script) const;
  /// The same for a script that must succeed. Returns its output.
  std::string must(const std::string& script) const;
  /// Runs `vramscope ARGUMENTS`, which a shell splits.
  Outcome run(const std::string& arguments) const { return shell("vramscope " + arguments); }

  /// Commits everything in `folder`, making it a repository with the branch `main` first.
  void commit(const std::string& folder = ".") const;

 private:
  std::filesystem::path home_;
  std::filesystem::path root_;
};

/// The message of the UserError that `action` throws, or "no error".
std::string errorOf(const std::function<void()>& action);

}  // namespace vramscope::test
