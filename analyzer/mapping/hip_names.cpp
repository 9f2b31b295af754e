#include "analyzer/mapping/hip_names.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringMap.h>

#include "analyzer/program/hip_names.h"

namespace vramscope {

void restoreHipNames(const ir::Units& units, Map& map) {
  llvm::StringMap<bool> isHip;
  for (const ir::Unit& unit : units)
    for (const ir::StringId file : unit.files)
      isHip.try_emplace(unit.strings[file], true).first->second &= unit.isHip;
  const auto reword = [&](const Location& at, std::initializer_list<std::string*> texts) {
    if (isHip.lookup(at.file))
      for (std::string* text : texts) *text = hip::reworded(*text);
  };
  for (Event& event : map.events) reword(event.path.back().at, {&event.api});
  for (Gap& gap : map.coverage.gaps) reword(gap.at, {&gap.subject, &gap.message});
  for (Finding& finding : llvm::concat<Finding>(map.findings, map.accepted)) {
    reword(finding.at, {&finding.message, &finding.fix});
    for (Step& step : finding.related) reword(step.at, {&step.message});
    for (Symptom& place : finding.places) reword(place.at, {&place.message});
  }
}

}  // namespace vramscope
