// Warnings and errors that the head has and the base has not.

#include <algorithm>
#include <map>

#include "rules/causes.h"
#include "rules/gate/comparison.h"

namespace vramscope::gate {
namespace {

std::vector<const Finding*> defects(const std::vector<Finding>& findings) {
  std::vector<const Finding*> found;
  for (const Finding& finding : findings)
    if (finding.level != Level::Note) found.push_back(&finding);
  return found;
}

}  // namespace

void checkFindings(const Comparison& comparison, Verdict& verdict) {
  std::map<std::string, std::string> formerId;
  for (const Match& match : comparison.matching.matches)
    if (match.before != nullptr) formerId[match.after->id] = match.before->id;

  // A new place of an old cause is new.
  const std::vector<Finding> old = unfold(comparison.base.findings);
  const std::vector<Finding> current = unfold(comparison.head.findings);
  std::vector<const Finding*> base = defects(old);
  std::vector<const Finding*> head = defects(current);
  cancelPairs(base, head, [&](const Finding& before, const Finding& after) {
    const auto former = formerId.find(after.event);
    return before.rule == after.rule && former != formerId.end() && former->second == before.event;
  });
  // A finding that many paths share names one of their events, and which one may change.
  cancelPairs(base, head, [](const Finding& before, const Finding& after) {
    return before.rule == after.rule &&
           (before.message == after.message || (before.event.empty() && after.event.empty()));
  });

  for (const Finding* finding : head) {
    Change change{.kind = ChangeKind::NewFinding,
                  .fails = comparison.limits(Limit::NewFinding),
                  .message = "New " + ticked(finding->rule) + ": " + finding->message,
                  .site = {.at = finding->at},
                  .finding = *finding};
    const auto event = std::ranges::find(comparison.head.events, finding->event, &Event::id);
    if (event != comparison.head.events.end()) change.event = *event;
    verdict.changes.push_back(std::move(change));
  }
}

}  // namespace vramscope::gate
