#pragma once

// The reports of `plan` and `fit`.

#include <string>

#include "analyzer/json/values.h"
#include "reports/document/document.h"
#include "rules/plan/lowering.h"
#include "rules/plan/plan.h"
#include "rules/plan/search.h"

namespace vramscope {

doc::Document planDocument(const Map& map, const plan::Plan& plan, const Room& room);
Json toJson(const plan::TimeSpent& time);
std::string planJson(const Map& map, const plan::Plan& plan);
doc::Document loweringDocument(const Map& map, const plan::Lowering& plan, const Room& room);
std::string loweringJson(const Map& map, const plan::Lowering& plan);

/// `map` has the events that the trials name.
doc::Document fitDocument(const Map& map, const std::string& input, const plan::Fit& fit,
                          const Room& room);
/// Why a search is not decided, and what to set.
std::string fitDoubt(const std::string& input, const plan::Fit& fit, const Room& room);
std::string fitJson(const Map& map, const std::string& input, const plan::Fit& fit,
                    const Room& room);

/// "the budget of 24 GiB for 2 workers", or the like for a card.
std::string roomText(const Map& map, const Room& room);

}  // namespace vramscope
