#include "reports/diagnostics.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringMap.h>

#include <algorithm>

#include "reports/distinct_changes.h"
#include "rules/causes.h"
#include "rules/rules.h"

namespace vramscope {
namespace {

constexpr const char* kNotUnderstood = "not-understood";

std::string ruleOf(const gate::Change& change) {
  using enum gate::ChangeKind;
  if (change.kind != Added && change.kind != EnteredLock && change.kind != CountChanged)
    return std::string(gate::nameOf(change.kind));
  const Op op = change.event ? change.event->op : Op::Alloc;
  if (op == Op::Sync) return "sync-under-lock";
  return op == Op::Copy ? "pageable-copy-under-lock" : "alloc-under-lock";
}

/// The calls from the entry down to CUDA, with the lock where it is taken.
std::vector<Step> callFlow(const Event& event, const std::string& lockName) {
  std::vector<Step> steps;
  for (const LockState& lock : event.locks)
    if (lock.name == lockName && !lock.acquired.file.empty())
      steps.push_back({lock.acquired, "`" + lock.name + "` is taken"});
  for (const auto& [index, frame] : llvm::enumerate(event.path)) {
    const bool isLast = index + 1 == event.path.size();
    const std::string& callee = isLast ? event.api : event.path[index + 1].function;
    const char* verb = frame.startsThread ? "` starts a thread with `" : "` calls `";
    steps.push_back({frame.at, "`" + frame.function + verb + callee + "`"});
  }
  return steps;
}

using EventsById = llvm::StringMap<const Event*>;

EventsById eventsById(const Map& map) {
  EventsById events;
  for (const Event& event : map.events) events.try_emplace(event.id, &event);
  return events;
}

Diagnostic fromFinding(const Finding& finding, const EventsById& events,
                       const RepositoryPaths& paths) {
  const Event* event = events.lookup(finding.event);
  Frame site{.at = finding.at};
  if (event != nullptr)
    for (const Frame& frame : event->path)
      if (frame.at == finding.at) site = frame;
  Diagnostic diagnostic{.rule = finding.rule,
                        .level = finding.level,
                        .message = finding.message,
                        .at = paths.anchor(site, event),
                        .flow = finding.related,
                        .accepted = finding.reason};
  if (diagnostic.at.at != finding.at)
    diagnostic.message += " (at " + finding.at.file + ":" + std::to_string(finding.at.line) + ")";
  if (!finding.fix.empty()) diagnostic.message += "\nFix: " + finding.fix;
  if (diagnostic.flow.empty() && event != nullptr) diagnostic.flow = callFlow(*event, "");
  if (!diagnostic.flow.empty() && diagnostic.flow.back().at != finding.at &&
      !finding.related.empty())
    diagnostic.flow.push_back({finding.at, finding.message});
  return diagnostic;
}

Diagnostic fromChange(const gate::Change& change, const EventsById& head,
                      const RepositoryPaths& paths) {
  if (change.finding) {
    Diagnostic diagnostic = fromFinding(*change.finding, head, paths);
    diagnostic.level = change.fails ? Level::Error : Level::Warning;
    return diagnostic;
  }
  const Event* event = change.event ? &*change.event : nullptr;
  return {.rule = ruleOf(change),
          .level = change.fails ? Level::Error : Level::Note,
          .message = change.message,
          .at = paths.anchor(change.site, event),
          .flow = event == nullptr ? std::vector<Step>{} : callFlow(*event, change.lock),
          .accepted = change.accepted};
}

/// Code scanning refuses a result with no location.
void placeAtEntry(std::vector<Diagnostic>& diagnostics, const Map& map) {
  Location place{.file = "vramscope.toml"};
  for (const Entry& entry : llvm::reverse(map.entries))
    if (entry.kind != EntryKind::StaticInit) place = entry.at;
  for (Diagnostic& diagnostic : diagnostics)
    if (diagnostic.at.at.file.empty()) diagnostic.at = {.at = place};
}

}  // namespace

std::vector<DiagnosticRule> diagnosticRules() {
  std::vector<DiagnosticRule> rules = {
      {"phase-changed", Level::Error, "An allocation now happens on every call",
       "Memory that was allocated once, at start-up or on first use, is now allocated on every "
       "call.",
       "Keep the memory in a static or a cache that outlives the call."},
      {"size-changed", Level::Error, "An allocation grew",
       "The project's policy forbids growth, and this allocation requests more bytes than before.",
       "Keep the size, or accept the growth by updating the baseline."},
      {"lock-gone", Level::Error, "A guarded lock no longer exists",
       "The gate guards this lock, and cannot see allocations inside it once it is gone.",
       "If it was renamed, name it under `locks` in vramscope.toml in the same change."},
      {"peak-changed", Level::Error, "The peak of device memory grew",
       "The project's policy forbids growth, and more bytes are live at one time than before.",
       "Free memory earlier or allocate it later; `vramscope map` lists what is live at the peak."},
      {"over-budget", Level::Error, "The peak does not fit the budget",
       "The peak of requested device bytes plus the headroom is above the budget, or not known.",
       "Lower the peak, or give a scenario that sets the inputs which it depends on."},
      {kNotUnderstood, Level::Error, "Code could not be read or understood",
       "The code does not parse, or does something that the analysis cannot follow.",
       "Fix the error, supply the missing source, or declare the function under `host_only`."},
  };
  for (const RuleInfo& rule : allRules())
    rules.push_back({std::string(rule.name), rule.level, std::string(rule.summary),
                     std::string(rule.description), std::string(rule.help)});
  return rules;
}

std::vector<Diagnostic> diagnosticsOf(const Map& map, const RepositoryPaths& paths) {
  std::vector<Diagnostic> diagnostics;
  for (const Gap& gap : map.coverage.gaps)
    if (gap.kind == GapKind::Parse)
      diagnostics.push_back({kNotUnderstood, Level::Error, gap.message, {.at = gap.at}});
  const EventsById events = eventsById(map);
  for (const auto* findings : {&map.findings, &map.accepted})
    // A pull request shows only what stands on a line of its diff, so each place is its own.
    for (const Finding& finding : unfold(*findings))
      diagnostics.push_back(fromFinding(finding, events, paths));
  placeAtEntry(diagnostics, map);
  return diagnostics;
}

std::vector<Diagnostic> diagnosticsOf(const gate::Verdict& verdict, const Map& head,
                                      const RepositoryPaths& paths) {
  std::vector<Diagnostic> diagnostics;
  const EventsById events = eventsById(head);
  for (const gate::Change& change : distinctChanges(verdict))
    if (change.fails || !change.accepted.empty() || change.finding)
      diagnostics.push_back(fromChange(change, events, paths));
  for (const gate::Doubt& doubt : verdict.doubts)
    diagnostics.push_back({kNotUnderstood, Level::Error, doubt.message, {.at = doubt.at}});
  placeAtEntry(diagnostics, head);
  return diagnostics;
}

}  // namespace vramscope
