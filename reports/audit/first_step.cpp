// What matters most: the order of the defects, and the verdict's "Do first".

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "reports/audit/sections.h"
#include "reports/ranking.h"
#include "reports/wording.h"
#include "rules/rules.h"

namespace vramscope::audit {
namespace {

using namespace doc;

enum class Harm : uint8_t {
  Slight,  ///< The program works, or has failed already.
  LosesMemory,
  MayCorrupt,
  Certain,
};

Harm harmOf(const Finding& finding) {
  if (finding.level == Level::Error) return Harm::Certain;
  const auto rule = std::ranges::find(allRules(), finding.rule, &RuleInfo::name);
  const Level usual = rule != allRules().end() ? rule->level : finding.level;
  if (usual == Level::Error || finding.rule == "uninitialized-read" ||
      finding.rule == "size-overflow")
    return Harm::MayCorrupt;
  if (usual == Level::Note || finding.rule == "copy-direction" ||
      finding.rule == "leak-on-error-path")
    return Harm::Slight;
  return Harm::LosesMemory;
}

/// Whether the job is too large, as opposed to a peak that is not known well enough to tell.
bool isTooLarge(const Map& map, const ReportOptions& options) {
  const Demand demand = deviceDemand(map, options.workers);
  const auto exceeds = [&](Amount bytes, Amount limit) {
    return bytes && limit && (*bytes > *limit || options.headroom > *limit - *bytes);
  };
  return exceeds(demand.atLeast, options.budget) || exceeds(demand.atLeast, map.cardMemory) ||
         (map.peak.device.bytes && exceeds(demand.needs, map.cardMemory));
}

/// A step is worth the first place if a person would notice what it saves.
bool savesMuch(const plan::Plan& plan) {
  constexpr double kLeastSeconds = 0.01;
  constexpr double kLeastShare = 0.1;
  const double spent = plan::total(plan.forLocks ? plan.time.inLock : plan.time.perCall);
  return !plan.steps.empty() &&
         plan.steps.front().saves >= std::max(kLeastSeconds, kLeastShare * spent);
}

Text defectAdvice(const MapView& view, const Finding& finding) {
  return "fix the " + code(finding.rule) + " at " +
         linked(code(view.place(finding.at)), view.anchorOf(finding)) + ": " +
         prose(finding.message);
}

Text inputsAdvice(const Map& map, const ReportOptions& options) {
  if (!options.suggestedScenario.empty())
    return "map again with " + code("--scenario " + options.suggestedScenario);
  for (const llvm::StringRef name : map.peak.device.missing)
    if (name.ends_with(".get_device()"))
      return "give each tensor a type and a shape, as in " +
             code("--set '" + name.rsplit('.').first.str() + "=float16[8,1024]'");
  std::vector<Text> names;
  for (const std::string& name : map.peak.device.missing) names.push_back(code(name));
  return "give " + series(names, 4) + " a value with " + code("--set");
}

Text advice(const MapView& view, const ReportOptions& options, const plan::Plan& plan) {
  const Map& map = view.map();
  const auto error = std::ranges::find(map.coverage.gaps, GapKind::Parse, &Gap::kind);
  if (error != map.coverage.gaps.end()) return "make " + code(view.place(error->at)) + " parse";
  if (isTooLarge(map, options))
    return "lower the peak. With the same options, " + code("vramscope plan --for peak") +
           " looks for ways to do that";
  const std::vector<const Finding*> defects = rankedDefects(view);
  const Harm harm = defects.empty() ? Harm::Slight : harmOf(*defects.front());
  if (harm != Harm::Certain && !map.peak.device.missing.empty()) return inputsAdvice(map, options);
  if (harm != Harm::Slight) return defectAdvice(view, *defects.front());
  if (savesMuch(plan))
    return actionText(view, plan.steps.front()) + ". That saves up to " +
           formatSeconds(plan.steps.front().saves);
  if (defects.empty() || view.isInDependency(defects.front()->at)) return {};
  return defectAdvice(view, *defects.front());
}

}  // namespace

std::vector<const Finding*> rankedDefects(const MapView& view) {
  std::vector<const Finding*> defects;
  for (const Finding& finding : view.map().findings)
    if (finding.level != Level::Note) defects.push_back(&finding);
  return rankedBy(defects, [&](const Finding* finding) {
    return std::pair(harmOf(*finding), !view.isInDependency(finding->at));
  });
}

Text firstStepLine(const MapView& view, const ReportOptions& options, const plan::Plan& plan) {
  const Text text = advice(view, options, plan);
  return text.empty() ? text : strong("Do first:") + " " + text + ".";
}

}  // namespace vramscope::audit
