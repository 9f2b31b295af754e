#pragma once

#include <optional>
#include <string>
#include <vector>

#include <functional>
#include "analyzer/limits.h"
#include "analyzer/map.h"

namespace vramscope {

/// A value for an input. Of several that name one input, the last holds.
struct Setting {
  std::string name;
  Number value;
  /// "scenario" for the user's own values, which get a warning when they match nothing; "device"
  /// for a card's preset, which do not.
  std::string source = "scenario";
  std::string enumerator;  ///< The value by name, if it was given so. The sources say its number.
  std::optional<Number>
      upTo;  ///< If it is set, the input is any whole number from `value` to this.
};

/// A source file of the project, for listing allocation calls that no unit includes.
struct ProjectFile {
  /// A memory function of the CUDA API that the file's text names.
  struct Mention {
    std::string api;
    unsigned line = 0;
    unsigned column = 0;
  };

  std::string name;  ///< As the map spells it.
  std::vector<Mention> mentions;
  bool takesLocks = false;  ///< Known only of a Go file.
};

struct AllowComment {
  std::string rule;
  std::string reason;
  unsigned line = 0;
  unsigned appliesTo = 0;  ///< Its own line when code stands before it, else the next with code.
};

struct RustFile {
  std::string name;   ///< As the map spells it.
  std::string crate;  ///< As other crates spell it.
  std::string text;
  std::vector<AllowComment> allowances;  ///< Those of `text`.
  int edition = 2021;
};

/// A lock that code in another language holds while it calls a function.
struct CallerLock {
  std::string function;
  LockState lock;
};

struct AnalysisOptions {
  std::vector<RustFile> rust;
  std::vector<CallerLock> callerLocks;  ///< Derived from `rust`.
  /// Plain or qualified function names. With none of either kind: `main`, else every uncalled
  /// function that reaches CUDA. A name that is not found is a UserError with near matches.
  std::vector<std::string> entries;
  std::vector<std::string> setupEntries;
  /// Qualified names of more hot entries, beside the named or the default ones.
  std::vector<std::string> addedEntries;
  /// The link names, in order, of functions that the other side of a comparison has too. In a
  /// program with shared functions, such an entry is left out unless it leads to a guarded lock.
  std::vector<std::string> unchanged;
  /// The names come from a profile: those that this revision lacks are passed over.
  bool entriesOptional = false;
  std::vector<std::string> locks;
  /// Locks whose mutex the caller passes, and that all workers on one card share.
  std::vector<std::string> sharedLocks;
  std::vector<Setting> settings;
  /// Inputs behind which the caller's memory is pinned. They have a name and a source, but no
  /// value.
  std::vector<Setting> pinned;
  /// Globs on function names and on declaring files: bodiless functions that never touch the GPU.
  std::vector<std::string> hostOnly;
  /// TOML documents with `[[allocator]]` tables, in the form of data/allocators.toml.
  std::vector<std::string> allocators;
  std::vector<ProjectFile> files;
  /// The command line of `main`, without the program's name. With none, it is unknown.
  std::optional<std::vector<std::string>> arguments;
  /// The folder that the program runs in. With none, every file is unknown.
  std::optional<std::string> folder;
  Limits limits;
  /// Whether later entries may run on other threads meanwhile. The map is the same.
  bool looksAhead = false;
  /// Called before each entry, with words for a line that shows progress.
  std::function<void(const std::string&)> progress;
};

}  // namespace vramscope
