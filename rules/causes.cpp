#include "rules/causes.h"

#include <llvm/ADT/STLExtras.h>

#include <map>

namespace vramscope {
namespace {

/// Within a level, what takes a failure or a large input comes last.
bool needsBadLuck(const Finding& finding) {
  return finding.rule == "leak-on-error-path" || finding.rule == "size-overflow";
}

}  // namespace

std::vector<Finding> foldByCause(std::vector<Finding> findings) {
  llvm::stable_sort(findings, [](const Finding& a, const Finding& b) {
    return std::tuple(b.level, needsBadLuck(a), a.at) < std::tuple(a.level, needsBadLuck(b), b.at);
  });
  std::vector<Finding> folded;
  std::map<std::tuple<std::string, Level, std::string>, size_t> firstOf;
  for (Finding& finding : findings) {
    const auto [first, isNew] =
        firstOf.try_emplace({finding.rule, finding.level, finding.cause}, folded.size());
    if (isNew || finding.cause.empty())
      folded.push_back(std::move(finding));
    else
      folded[first->second].places.push_back({finding.at, finding.message, finding.event});
  }
  return folded;
}

std::vector<Finding> unfold(const std::vector<Finding>& findings) {
  std::vector<Finding> all;
  for (const Finding& finding : findings) {
    all.emplace_back(finding).places.clear();
    for (const Symptom& place : finding.places)
      all.push_back({.rule = finding.rule,
                     .level = finding.level,
                     .at = place.at,
                     .message = place.message,
                     .fix = finding.fix,
                     .event = place.event,
                     .cause = finding.cause});
  }
  return all;
}

}  // namespace vramscope
