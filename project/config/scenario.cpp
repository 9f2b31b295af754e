#include "project/config/scenario.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <utility>

#include "analyzer/cards/costs.h"
#include "harness/commands.h"
#include "project/config/config.h"
#include "project/config/profile.h"
#include "project/config/quantity.h"
#include "project/config/tensors.h"
#include "project/config/toml.h"
#include "support/error.h"
#include "support/resources.h"
#include "support/suggest.h"

namespace vramscope {
namespace {

bool isEnumerator(llvm::StringRef value) {
  return !value.empty() && !llvm::isDigit(value.front()) && value != "true" && value != "false" &&
         llvm::all_of(value, [](char c) { return llvm::isAlnum(c) || c == '_' || c == ':'; });
}

Setting parseRange(std::string name, llvm::StringRef range, const std::string& where) {
  const auto [low, high] = range.split("..");
  if (low.trim().empty() || high.trim().empty())
    throw UserError(where + ": a range has both of its ends, as in 1..64; got `" + range.str() +
                    "`");
  Setting setting{
      .name = std::move(name), .value = parseNumber(low, where), .upTo = parseNumber(high, where)};
  const auto real = [](const Number& end) {
    return std::visit([](auto number) { return static_cast<long double>(number); }, end);
  };
  if (real(setting.value) > real(*setting.upTo))
    throw UserError(where + ": the range `" + range.str() +
                    "` is empty; write its lower end first");
  if (real(setting.value) == real(*setting.upTo)) setting.upTo.reset();
  return setting;
}

void appendValues(const Toml& table, const std::string& prefix, std::vector<Setting>& values) {
  for (const Toml& member : table.members()) {
    if (member.isTable())
      appendValues(member, prefix + member.key() + ".", values);
    else if (member.isString() && llvm::StringRef(member.string()).contains(".."))
      values.push_back(parseRange(prefix + member.key(), member.string(), member.where()));
    else if (member.isString() && (isEnumerator(member.string()) || isTensor(member.string())))
      values.push_back({.name = prefix + member.key(), .enumerator = member.string()});
    else
      values.push_back({prefix + member.key(), member.number()});
  }
}

Toml deviceTable() { return Toml::parse(resource("devices.toml"), "devices.toml"); }

/// A file that may also be a pipe, as in `--scenario <(...)`.
std::optional<Path> asFile(const NameOrFile& choice) {
  Path file = choice.directory / choice.name;
  std::error_code error;
  if (std::filesystem::exists(file, error) && !isFolder(file)) return file;
  return std::nullopt;
}

TracedDevice loadDevice(const NameOrFile& choice) {
  const Toml table = deviceTable();
  const std::string name = llvm::StringRef(choice.name).lower();
  if (const Toml* card = table.at("devices").find(name)) {
    TracedDevice device{name, readValues(table.at("common"))};
    llvm::append_range(device.settings, readValues(*card));
    for (Setting& setting : device.settings) setting.source = "device";
    return device;
  }
  if (const std::optional<Path> trace = asFile(choice)) return tracedDevice(*trace);
  throw UserError("`" + choice.name + "` is neither a known card nor a trace file; " +
                  suggest(name, deviceNames()));
}

NamedScenario loadScenario(const NameOrFile& choice, const Profile* profile) {
  if (const std::optional<Path> file = asFile(choice))
    return readScenario(Toml::parse(readText(*file), choice.name), file->stem());
  std::vector<std::string> names;
  if (profile != nullptr) {
    for (const NamedScenario& scenario : profile->scenarios) {
      if (scenario.name == choice.name) return scenario;
      names.push_back(scenario.name);
    }
  }
  throw UserError("the scenario `" + choice.name + "` is not a file, " +
                  (names.empty() ? "and this project has no built-in scenarios"
                                 : "nor a built-in one; " + suggest(choice.name, names)));
}

const Setting* lastNamed(const std::vector<Setting>& settings, const std::string& name) {
  for (const Setting& setting : llvm::reverse(settings))
    if (setting.name == name) return &setting;
  return nullptr;
}

/// A card that was asked for and then overridden would otherwise seem to have been used.
void warnOfOverriddenCard(const TracedDevice& device, const NamedScenario& scenario,
                          std::vector<std::string>& warnings) {
  for (const Setting& setting : scenario.values) {
    const Setting* preset = lastNamed(device.settings, setting.name);
    if (preset != nullptr && preset->value != setting.value)
      warnings.push_back("the scenario's `" + setting.name + "` overrides that of the card " +
                         device.name + "; remove it from the scenario to use the card's");
  }
}

std::vector<Setting> impliedSettings(const Profile& profile, const std::vector<Setting>& given) {
  std::vector<Setting> implied;
  for (const auto& [cause, effect] : profile.implies)
    if (const Setting* setting = lastNamed(given, cause))
      implied.push_back({effect, setting->value, "device", setting->enumerator});
  return implied;
}

}  // namespace

std::vector<Setting> readValues(const Toml& table) {
  std::vector<Setting> values;
  appendValues(table, "", values);
  return values;
}

// LLVM's tokenizer drops empty words, and reads a backslash within any quotes as an escape.
std::vector<std::string> splitArguments(std::string_view line, const std::string& where) {
  std::vector<std::string> words;
  bool inWord = false;
  char quote = 0;
  for (size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    const bool escapes = c == '\\' && i + 1 < line.size() && quote != '\'' &&
                         (quote == 0 || llvm::StringRef("\"\\$`\n").contains(line[i + 1]));
    if (escapes && line[i + 1] == '\n') {
      ++i;
    } else if (quote == 0 && llvm::isSpace(c)) {
      inWord = false;
    } else {
      if (!std::exchange(inWord, true)) words.emplace_back();
      if (escapes)
        words.back() += line[++i];
      else if (quote == 0 ? c == '"' || c == '\'' : c == quote)
        quote = quote == 0 ? c : '\0';
      else
        words.back() += c;
    }
  }
  if (quote != 0) throw UserError(where + ": the quote " + quote + " is never closed");
  return words;
}

std::vector<std::string> readArguments(const Toml& value) {
  return splitArguments(value.string(), value.where());
}

NamedScenario readScenario(const Toml& table, const std::string& name) {
  if (table.find("values") == nullptr && table.find("args") == nullptr)
    table.fail("a scenario needs a line `[values]`, with NAME = VALUE lines below it, or `args`");
  table.expectKeys({"values", "args", "device", "description"});
  NamedScenario scenario{.name = name};
  if (const Toml* values = table.find("values")) scenario.values = readValues(*values);
  if (const Toml* line = table.find("args")) scenario.arguments = readArguments(*line);
  if (const Toml* device = table.find("device")) scenario.device = device->string();
  return scenario;
}

Setting parseSetting(std::string_view text) {
  const auto [name, value] = llvm::StringRef(text).rsplit('=');
  if (name.trim().empty() || value.trim().empty())
    throw UserError("--set takes NAME=VALUE, as in --set 'n=1024'; got `" + std::string(text) +
                    "`");
  if (value.contains(".."))
    return parseRange(name.trim().str(), value.trim(), "--set " + name.trim().str());
  if (isEnumerator(value.trim()) || isTensor(value.trim()))
    return {.name = name.trim().str(), .enumerator = value.trim().str()};
  return {name.trim().str(), parseNumber(value, "--set " + name.trim().str())};
}

std::vector<std::string> deviceNames() {
  const Toml table = deviceTable();
  std::vector<std::string> names;
  for (const Toml& card : table.at("devices").members()) names.push_back(card.key());
  return names;
}

InputValues resolveInputs(const SizeConfig& sizes, const Profile* profile) {
  const NamedScenario scenario =
      sizes.scenario ? loadScenario(*sizes.scenario, profile) : NamedScenario{};
  TracedDevice device;
  if (sizes.device)
    device = loadDevice(*sizes.device);
  else if (scenario.device)
    device = loadDevice({*scenario.device, sizes.scenario->directory});

  std::vector<Setting> given = sizes.defaults;
  llvm::append_range(given, scenario.values);
  llvm::append_range(given, sizes.values);

  InputValues inputs{scenario.name, device.name, device.settings};
  if (profile != nullptr) llvm::append_range(inputs.settings, impliedSettings(*profile, given));
  llvm::append_range(inputs.settings, withTensorsSpelledOut(given));
  for (const auto* line : {&sizes.defaultArguments, &scenario.arguments, &sizes.arguments})
    if (*line) inputs.arguments = *line;
  if (sizes.folder && !isFolder(*sizes.folder))
    throw UserError("cwd: " + sizes.folder->string() +
                    " is no folder; give the one that the program runs in");
  inputs.folder = sizes.folder;
  inputs.timings = device.timings;
  if (const uint64_t bus = sizes.busBandwidth.value_or(0); bus != 0)
    llvm::append_range(inputs.timings, cards::timingsOfBus(bus));
  if (sizes.device) warnOfOverriddenCard(device, scenario, inputs.warnings);
  return inputs;
}

}  // namespace vramscope
