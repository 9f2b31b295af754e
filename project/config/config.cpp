#include "project/config/config.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/GlobPattern.h>

#include <algorithm>
#include <array>

#include "analyzer/json/names.h"
#include "project/config/quantity.h"
#include "project/config/scenario.h"
#include "project/config/toml.h"
#include "project/discovery/compiler_flags.h"
#include "support/error.h"
#include "support/suggest.h"

namespace vramscope {
namespace {

constexpr auto kFormatNames =
    std::to_array<std::string_view>({"markdown", "json", "sarif", "html", "text", "github"});

template <class Enum, size_t N>
Enum parseChoice(std::string_view name, const std::array<std::string_view, N>& spellings,
                 const std::string& where) {
  const auto found = std::ranges::find(spellings, name);
  if (found != spellings.end()) return static_cast<Enum>(found - spellings.begin());
  const std::vector<std::string> known(spellings.begin(), spellings.end());
  throw UserError(where + ": `" + std::string(name) + "` is not known; " + suggest(name, known));
}

void checkVersion(const Toml& document) {
  const Toml* version = document.find("version");
  if (version == nullptr) return;
  const uint64_t number = toUnsigned(version->number(), version->where());
  if (number != kConfigVersion)
    version->fail("this vramscope reads version " + std::to_string(kConfigVersion) + ", not " +
                  std::to_string(number) + "; install a newer vramscope");
}

RuleLevels readRules(const Toml& table) {
  std::vector<std::string> names;
  for (const RuleInfo& rule : allRules()) names.emplace_back(rule.name);
  table.expectKeys(names);
  RuleLevels levels;
  for (const Toml& rule : table.members()) {
    const std::optional<Level> level = fromName<Level>(rule.string());
    if (!level && rule.string() != "off") rule.fail("expected off, note, warning or error");
    levels[rule.key()] = level;
  }
  return levels;
}

std::vector<std::string> readGlobs(const Toml& list) {
  for (const Toml& item : list.items())
    if (auto pattern = llvm::GlobPattern::create(item.string()); !pattern)
      item.fail("`" + item.string() + "`: " + llvm::toString(pattern.takeError()));
  return list.strings();
}

/// Fills a Config from a document, one key at a time.
class ConfigReader {
 public:
  explicit ConfigReader(Path directory) : directory_(std::move(directory)) {}

  Config read(const Toml& document) {
    document_ = &document;
    readBuild(config_.build);
    readScope(config_.scope);
    readSizes(config_.sizes);
    readRun(config_.run);
    if (const Toml* table = take("gate")) readGate(*table, config_.gate);
    document.expectKeys(known_);
    return std::move(config_);
  }

 private:
  /// The value of a key, which may also be spelled as the option that it stands for.
  const Toml* take(const std::string& key, const std::string& optionName = "") {
    known_.push_back(key);
    const Toml* value = document_->find(key);
    const Toml* alias = optionName.empty() ? nullptr : document_->find(optionName);
    if (alias == nullptr) return value;
    if (value != nullptr) alias->fail("means the same as `" + key + "`; keep one of them");
    known_.push_back(optionName);
    return alias;
  }

  Path path(const Toml& value) const { return resolvePath(directory_, value.string()); }

  static uint64_t size(const Toml& value) { return toUnsigned(value.number(), value.where()); }

  /// Globs are written from the config's folder, and matched against absolute paths.
  std::vector<std::string> pathGlobs(const Toml& list) const {
    std::vector<std::string> globs;
    for (const std::string& glob : readGlobs(list)) globs.push_back(anchorGlob(directory_, glob));
    return globs;
  }

  void readBuild(BuildConfig& build) {
    if (const Toml* value = take("compile_commands")) build.compileCommands = path(*value);
    if (const Toml* value = take("flags"))
      build.flags = translateUserFlags(value->strings(), directory_, value->where());
    if (const Toml* value = take("sources")) build.sources = pathGlobs(*value);
    if (const Toml* table = take("deps", "dep"))
      for (const Toml& member : table->members()) build.dependencies[member.key()] = path(member);
  }

  void readScope(ScopeConfig& scope) {
    if (const Toml* value = take("profile")) scope.profile = value->string();
    if (const Toml* value = take("exclude")) scope.exclude = pathGlobs(*value);
    if (const Toml* value = take("entries", "entry")) scope.entries = value->strings();
    if (const Toml* value = take("setup_entries", "setup_entry"))
      scope.setupEntries = value->strings();
    if (const Toml* value = take("locks", "lock")) scope.locks = value->strings();
    if (const Toml* value = take("shared_locks", "shared_lock"))
      scope.sharedLocks = value->strings();
    if (const Toml* value = take("pinned")) scope.pinned = value->strings();
    if (const Toml* value = take("slice")) scope.slice = value->boolean();
    if (const Toml* table = take("limits", "limit"))
      for (const Toml& member : table->members()) {
        requireLimit(member.key(), member.where());
        scope.limits[member.key()] = size(member);
      }
    if (const Toml* value = take("host_only")) scope.hostOnly = readGlobs(*value);
    if (const Toml* value = take("unit")) {
      scope.unit = value->string();
      if (value->string().empty()) value->fail("`unit` needs a word, such as \"request\"");
    }
    if (const Toml* table = take("rules")) scope.rules = readRules(*table);
  }

  void readSizes(SizeConfig& sizes) {
    if (const Toml* value = take("scenario")) sizes.scenario = {value->string(), directory_};
    if (const Toml* value = take("device")) sizes.device = {value->string(), directory_};
    if (const Toml* table = take("values", "set")) sizes.values = readValues(*table);
    if (const Toml* value = take("args")) sizes.arguments = readArguments(*value);
    if (const Toml* value = take("cwd")) sizes.folder = resolvePath(directory_, value->string());
    if (const Toml* value = take("budget")) sizes.budget = size(*value);
    if (const Toml* value = take("headroom")) sizes.headroom = size(*value);
    if (const Toml* value = take("workers"))
      sizes.workers = toCount(value->number(), value->where());
    if (const Toml* value = take("bus_bandwidth")) sizes.busBandwidth = size(*value);
  }

  void readRun(RunConfig& run) {
    if (const Toml* value = take("format"))
      run.format = parseFormat(value->string(), value->where());
    if (const Toml* value = take("for")) run.goal = parseGoal(value->string(), value->where());
    if (const Toml* value = take("patch")) run.patch = path(*value);
    if (const Toml* value = take("output")) run.output = path(*value);
    if (const Toml* value = take("jobs")) run.jobs = toCount(value->number(), value->where());
    if (const Toml* value = take("cache")) run.cache = value->boolean();
    if (const Toml* value = take("toolkit")) run.toolkit = value->boolean();
    if (const Toml* value = take("cuda_path")) run.cudaPath = path(*value);
  }

  void readGate(const Toml& table, GateConfig& gate) const {
    table.expectKeys({"base", "baseline", "fail_on"});
    if (const Toml* value = table.find("base")) gate.base = value->string();
    if (const Toml* value = table.find("baseline")) gate.baseline = path(*value);
    if (gate.base && gate.baseline) table.fail("give `base` or `baseline`, not both");
    if (const Toml* list = table.find("fail_on"))
      for (const Toml& item : list->items())
        gate.failOn.insert(parseLimit(item.string(), item.where()));
  }

  Path directory_;
  const Toml* document_ = nullptr;
  std::vector<std::string> known_{"version", "allocator"};
  Config config_;
};

template <class T>
void replace(std::optional<T>& value, const std::optional<T>& other) {
  if (other) value = other;
}

void overlayScope(ScopeConfig& scope, const ScopeConfig& top) {
  replace(scope.profile, top.profile);
  if (!top.locks.empty()) scope.locks = top.locks;
  if (!top.entries.empty() || !top.setupEntries.empty()) {
    // An entry that the file calls a set-up entry stays one when the command line picks it.
    std::vector<std::string> setup = top.setupEntries;
    scope.entries.clear();
    for (const std::string& entry : top.entries)
      (llvm::is_contained(scope.setupEntries, entry) ? setup : scope.entries).push_back(entry);
    scope.setupEntries = std::move(setup);
  }
  llvm::append_range(scope.exclude, top.exclude);
  llvm::append_range(scope.sharedLocks, top.sharedLocks);
  llvm::append_range(scope.pinned, top.pinned);
  llvm::append_range(scope.hostOnly, top.hostOnly);
  replace(scope.slice, top.slice);
  for (const auto& [name, value] : top.limits) scope.limits[name] = value;
}

void overlaySizes(SizeConfig& sizes, const SizeConfig& top) {
  if (top.scenario) {
    sizes.defaults = std::exchange(sizes.values, {});
    sizes.defaultArguments = std::exchange(sizes.arguments, {});
  }
  replace(sizes.arguments, top.arguments);
  replace(sizes.folder, top.folder);
  replace(sizes.scenario, top.scenario);
  replace(sizes.device, top.device);
  llvm::append_range(sizes.values, top.values);
  replace(sizes.budget, top.budget);
  replace(sizes.headroom, top.headroom);
  replace(sizes.workers, top.workers);
  replace(sizes.busBandwidth, top.busBandwidth);
}

void overlayRun(RunConfig& run, const RunConfig& top) {
  replace(run.format, top.format);
  replace(run.goal, top.goal);
  replace(run.patch, top.patch);
  replace(run.output, top.output);
  replace(run.jobs, top.jobs);
  replace(run.cache, top.cache);
  replace(run.toolkit, top.toolkit);
  replace(run.cudaPath, top.cudaPath);
}

}  // namespace

Format parseFormat(std::string_view name, const std::string& where) {
  return parseChoice<Format>(name, kFormatNames, where);
}

void requireLimit(const std::string& name, const std::string& where) {
  std::vector<std::string> names;
  for (const NamedLimit& limit : kNamedLimits) names.emplace_back(limit.name);
  if (!llvm::is_contained(names, name))
    throw UserError(where + ": `" + name + "` is no limit; the limits are " +
                    llvm::join(names, ", "));
}

std::string formatName(Format format) {
  return std::string(kFormatNames[static_cast<size_t>(format)]);
}

Goal parseGoal(std::string_view name, const std::string& where) {
  static constexpr auto kNames = std::to_array<std::string_view>({"time", "peak"});
  return parseChoice<Goal>(name, kNames, where);
}

gate::Limit parseLimit(std::string_view name, const std::string& where) {
  return parseChoice<gate::Limit>(name, gate::kLimitNames, where);
}

unsigned toCount(const Number& number, const std::string& where) {
  constexpr uint64_t kMost = 4096;
  const uint64_t count = toUnsigned(number, where);
  if (count == 0 || count > kMost) throw UserError(where + ": expected a count from 1 to 4096");
  return static_cast<unsigned>(count);
}

Config parseConfig(std::string_view text, const std::string& fileName, const Path& directory) {
  const Toml document = Toml::parse(text, fileName);
  checkVersion(document);
  Config config = ConfigReader(directory).read(document);
  if (document.find("allocator") != nullptr)
    config.scope.allocators.push_back(Toml::extract(text, "allocator"));
  return config;
}

std::optional<Path> findConfig(const Path& path) {
  for (const Path& folder : enclosingFolders(isFile(path) ? path.parent_path() : path))
    if (isFile(folder / kConfigName)) return folder / kConfigName;
  return std::nullopt;
}

Config overlay(Config file, const Config& commandLine) {
  replace(file.build.compileCommands, commandLine.build.compileCommands);
  llvm::append_range(file.build.flags, commandLine.build.flags);
  for (const auto& [name, directory] : commandLine.build.dependencies)
    file.build.dependencies[name] = directory;
  overlayScope(file.scope, commandLine.scope);
  overlaySizes(file.sizes, commandLine.sizes);
  overlayRun(file.run, commandLine.run);
  if (commandLine.gate.base || commandLine.gate.baseline) {
    file.gate.base = commandLine.gate.base;
    file.gate.baseline = commandLine.gate.baseline;
  }
  file.gate.failOn.insert(commandLine.gate.failOn.begin(), commandLine.gate.failOn.end());
  return file;
}

}  // namespace vramscope
