#pragma once

// From a project and the name of an input to the largest value of it that fits.

#include <string>

#include "project/analysis.h"
#include "rules/plan/search.h"

namespace vramscope {

struct Fitted {
  Map map;  ///< For one of the values. With a parse error in it, there was no search.
  Room room;
  plan::Fit fit;
};

/// `name` is an input, or stands in braces in the command line. Throws UserError if it is neither,
/// or if the config has no budget and no card.
Fitted fitProject(const Project& project, const Config& config, const std::string& name,
                  std::optional<std::pair<uint64_t, uint64_t>> range, const ShowProgress& progress);

}  // namespace vramscope
