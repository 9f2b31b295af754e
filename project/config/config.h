#pragma once

// What the user asks for, from vramscope.toml or from the command line. docs/config.md lists the
// keys.

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/options.h"
#include "project/paths.h"
#include "rules/gate/policy.h"
#include "rules/rules.h"

namespace vramscope {

inline constexpr std::string_view kConfigName = "vramscope.toml";
inline constexpr unsigned kConfigVersion = 1;

/// What a plan lowers.
enum class Goal : uint8_t { Time, Peak };

enum class Format : uint8_t { Markdown, Json, Sarif, Html, Text, Github };

/// Throws UserError, starting with `where`, for a name that is no format.
Format parseFormat(std::string_view name, const std::string& where);
std::string formatName(Format format);

/// Throws UserError, starting with `where`, for a name that is no goal.
Goal parseGoal(std::string_view name, const std::string& where);

/// Throws UserError, starting with `where`, for a name that is no limit.
void requireLimit(const std::string& name, const std::string& where);

/// The name of something built in, or else of a file.
struct NameOrFile {
  std::string name;
  Path directory;  ///< Where a relative file name starts.
};

/// How the project is compiled. In the gate each side has its own. Paths are absolute.
struct BuildConfig {
  std::optional<Path> compileCommands;
  std::vector<std::string> flags;    ///< In Clang's spelling.
  std::vector<std::string> sources;  ///< Globs; when there are any, only matches are units.
  std::map<std::string, Path> dependencies;
};

/// What is looked at. In the gate the base decides for both sides.
struct ScopeConfig {
  std::optional<std::string> profile;  ///< "none" for no profile; unset to detect one.
  std::vector<std::string> exclude;    ///< Globs.
  std::vector<std::string> entries;
  std::vector<std::string> setupEntries;
  std::vector<std::string> locks;
  std::vector<std::string> sharedLocks;
  std::vector<std::string> pinned;
  std::vector<std::string> hostOnly;
  std::vector<std::string> allocators;  ///< TOML documents.
  std::optional<std::string> unit;
  std::optional<bool> slice;
  std::map<std::string, uint64_t> limits;  ///< By the names of kNamedLimits.
  RuleLevels rules;
};

struct SizeConfig {
  std::optional<NameOrFile> scenario;
  std::optional<NameOrFile> device;
  std::optional<std::vector<std::string>> defaultArguments;  ///< The scenario overrides these.
  std::optional<std::vector<std::string>> arguments;
  std::optional<Path> folder;     ///< That the program runs in.
  std::vector<Setting> defaults;  ///< Values that the scenario overrides.
  std::vector<Setting> values;    ///< Values that override the scenario.
  std::optional<uint64_t> budget;
  std::optional<uint64_t> headroom;
  std::optional<unsigned> workers;
  std::optional<uint64_t> busBandwidth;  ///< Bytes a second.
};

struct GateConfig {
  std::optional<std::string> base;
  std::optional<Path> baseline;
  std::set<gate::Limit> failOn;
};

/// How the program runs; none of it changes what is found.
struct RunConfig {
  std::optional<Format> format;
  std::optional<Path> output;
  std::optional<unsigned> jobs;
  std::optional<bool> cache;
  std::optional<bool> toolkit;
  std::optional<Path> cudaPath;
  std::optional<Goal> goal;
  std::optional<Path> patch;
};

struct Config {
  BuildConfig build;
  ScopeConfig scope;
  SizeConfig sizes;
  GateConfig gate;
  RunConfig run;
};

/// Reads a config whose relative paths start at `directory`. Throws UserError with the file, the
/// line and the fix for an unknown key, a value of the wrong kind or a newer version.
Config parseConfig(std::string_view text, const std::string& fileName, const Path& directory);

/// The vramscope.toml nearest to `path`, within the git checkout that holds it.
std::optional<Path> findConfig(const Path& path);

/// `file` with what `commandLine` says on top. Flags, values, dependencies and gate limits add up;
/// everything else is replaced.
Config overlay(Config file, const Config& commandLine);

/// A count of jobs or workers. Throws UserError, starting with `where`, unless it is 1 to 4096.
unsigned toCount(const Number& number, const std::string& where);

/// Throws UserError, starting with `where`, for a name that is no limit of the gate.
gate::Limit parseLimit(std::string_view name, const std::string& where);

}  // namespace vramscope
