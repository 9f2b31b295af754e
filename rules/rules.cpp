#include "rules/rules.h"
#include "analyzer/analyze.h"
namespace vramscope {
Map mapAndCheck(std::span<const ir::Unit> units, const AnalysisOptions& options, const RuleLevels&) {
  return analyze(units, options, [](const Evidence&) { return std::vector<Finding>{}; });
}
}
