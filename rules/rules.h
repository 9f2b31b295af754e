#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "analyzer/ir/unit.h"
#include "analyzer/map.h"
#include "analyzer/options.h"

namespace vramscope {

struct RuleInfo {
  std::string_view name;
  Level level;
  std::string_view summary;      ///< One line.
  std::string_view description;  ///< A few sentences.
  std::string_view help;         ///< How it is usually fixed.
};

std::span<const RuleInfo> allRules();

/// Levels that a config gives to rules; an empty level turns the rule off.
using RuleLevels = std::map<std::string, std::optional<Level>>;

/// The map of the units, with findings. Those that an `allow` comment accepts go to
/// Map::accepted; `alloc-under-lock` has one finding for each event, and is listed there even when
/// the rule is off, because the gate reads it.
Map mapAndCheck(const ir::Units& units, const AnalysisOptions& options, const RuleLevels& levels);

}  // namespace vramscope
