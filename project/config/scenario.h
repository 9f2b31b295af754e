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

struct Scenario {
  std::string name;
  std::optional<std::string> device;  ///< The preset that it assumes unless another is asked for.
  std::vector<Setting> values;
};

/// Reads a table of NAME = VALUE. A name with dots need not be quoted.
std::vector<Setting> readValues(const Toml& table);

/// Reads a scenario's table: `values`, and optionally `device` and `description`.
Scenario readScenario(const Toml& table, const std::string& name);

/// Reads the NAME=VALUE of `--set`.
Setting parseSetting(std::string_view text);

/// The names of the built-in cards.
std::vector<std::string> deviceNames();

struct InputValues {
  std::string scenario;
  std::string device;
  std::vector<Setting> settings;  ///< Weakest first: the card, the scenario, single values.
  std::vector<std::string> warnings;
};

/// Loads the scenario and the card that `sizes` names; `profile` may be null. Throws UserError for
/// an unknown name or a file that cannot be read.
InputValues resolveInputs(const SizeConfig& sizes, const Profile* profile);

}  // namespace vramscope
