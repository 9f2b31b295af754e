#pragma once

// The plan for the peak, as far as it needs the sources: which uploads may move, and the patch.

#include "project/analysis.h"
#include "rules/plan/lowering.h"

namespace vramscope {

/// A project with its map, and all that it takes to map it again.
struct PlanSubject {
  const Project& project;
  const Config& config;
  const Map& map;
  ShowProgress progress;
};

/// The result points into the map.
plan::Lowering planForPeak(const PlanSubject& subject, const Room& room);

/// A diff with the steps that can be made mechanically, after which the sources map to the peak
/// that is promised and lint finds nothing new. The plan is told that peak, and why each of the
/// other steps stays advice.
std::string makePatch(const PlanSubject& subject, plan::Lowering& plan);

}  // namespace vramscope
