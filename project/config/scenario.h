#pragma once

// The values of a map's inputs: from a card's preset, a scenario and single settings.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/options.h"

namespace vramscope {

class Toml;
struct Profile;
struct SizeConfig;

struct NamedScenario {
  std::string name;
  std::optional<std::string> device;  ///< The preset that it assumes unless another is asked for.
  std::vector<Setting> values;
  std::optional<std::vector<std::string>> arguments;
};

/// Reads a table of NAME = VALUE. A name with dots need not be quoted.
std::vector<Setting> readValues(const Toml& table);

/// Splits a command line as a shell would, and expands nothing. Throws UserError for an open quote.
std::vector<std::string> splitArguments(std::string_view line, const std::string& where);

/// Reads the key `args`.
std::vector<std::string> readArguments(const Toml& value);

/// Reads a scenario's table: `values` or `args`, and optionally `device` and `description`.
NamedScenario readScenario(const Toml& table, const std::string& name);

/// Reads the NAME=VALUE of `--set`.
Setting parseSetting(std::string_view text);

/// The names of the built-in cards.
std::vector<std::string> deviceNames();

struct InputValues {
  std::string scenario;
  std::string device;
  std::vector<Setting> settings;  ///< Weakest first: the card, the scenario, single values.
  std::vector<std::string> warnings;
  std::optional<std::vector<std::string>> arguments;
  std::optional<std::string> folder;  ///< That the program runs in.
  std::vector<Timing> timings;        ///< From the card's trace, and from the bus's bandwidth.
};

/// Loads the scenario and the card that `sizes` names; `profile` may be null. Throws UserError for
/// an unknown name or a file that cannot be read.
InputValues resolveInputs(const SizeConfig& sizes, const Profile* profile);

}  // namespace vramscope
