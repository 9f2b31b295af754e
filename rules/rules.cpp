// Runs the rules, and applies levels and `allow` comments to what they find.

#include "rules/rules.h"

#include <llvm/ADT/StringExtras.h>

#include "analyzer/mapping/analyze.h"
#include "rules/causes.h"
#include "rules/lint/checks.h"
#include "rules/lint/ffi_layout.h"
#include "rules/notes/notes.h"
#include "support/text.h"

namespace vramscope {
namespace {

std::vector<Finding> checkEntry(const Evidence& evidence) {
  // In a run that was cut short, nothing that seems to be missing is known to be.
  if (!evidence.survey.history.finished) return {};
  lint::Inquiry inquiry(evidence);
  for (const auto check : {lint::checkLeak,
                           lint::checkLeakOnErrorPath,
                           lint::checkDoubleFree,
                           lint::checkUseAfterFree,
                           lint::checkMismatchedFree,
                           lint::checkMissingUnregister,
                           lint::checkStaleRegistration,
                           lint::checkAsyncLifetime,
                           lint::checkDeferredFree,
                           lint::checkSizeOverflow,
                           lint::checkCopyOverflow,
                           lint::checkCopyDirection,
                           lint::checkWrongDevice,
                           lint::checkPendingCopy,
                           lint::checkHostAccess,
                           lint::checkCaptureViolation,
                           lint::checkTeardownOrder,
                           lint::checkHandleLeak,
                           lint::checkUnboundedGrowth,
                           lint::checkUncheckedAlloc,
                           lint::checkStreamRace,
                           lint::checkUninitializedRead,
                           lint::checkKernelOverflow})
    check(inquiry);
  return inquiry.findings();
}

Map analyzeWithRust(const ir::Units& units, AnalysisOptions options) {
  rust::Side side(units, options);
  side.addLocks(options);
  Map map = analyze(units, options, checkEntry);
  side.addTo(map);
  lint::checkFfiLayout(side, map);
  return map;
}

const RuleInfo* findRule(std::string_view name) {
  const auto found = std::ranges::find(allRules(), name, &RuleInfo::name);
  return found == allRules().end() ? nullptr : &*found;
}

/// The reasons of `allow` comments, by file, line and rule.
using Allowed = std::map<std::tuple<std::string, unsigned, std::string>, std::string>;

Allowed readAllowances(const ir::Units& units, std::span<const RustFile> rust, Map& map) {
  Allowed allowed;
  std::vector<std::string> names;
  for (const RuleInfo& rule : allRules()) names.emplace_back(rule.name);
  const auto read = [&](const std::string& file, const AllowComment& comment) {
    const std::string& rule = comment.rule;
    if (findRule(rule) != nullptr && !comment.reason.empty()) {
      allowed[{file, comment.appliesTo, rule}] = comment.reason;
      return;
    }
    const std::vector<std::string> near = nearMatches(rule, names);
    const std::string warning =
        file + ":" + std::to_string(comment.line) + ": allow(" + rule + ") is ignored: " +
        (findRule(rule) != nullptr ? "it needs a reason after the parenthesis"
         : near.empty() ? "there is no such rule"
                        : "there is no such rule; did you mean " + llvm::join(near, " or ") + "?");
    if (!llvm::is_contained(map.warnings, warning)) map.warnings.push_back(warning);
  };
  for (const ir::Unit& unit : units)
    for (const ir::Allowance& comment : unit.allowances)
      read(unit.strings[comment.at.file], {unit.strings[comment.rule], unit.strings[comment.reason],
                                           comment.at.line, comment.appliesTo});
  for (const RustFile& file : rust)
    for (const AllowComment& comment : file.allowances) read(file.name, comment);
  return allowed;
}

/// A comment counts at the finding's own line, and at any call on the path of its event.
std::string reasonFor(const Finding& finding, const Event* event, const Allowed& allowed) {
  std::vector<Frame> places = {{finding.at}};
  if (event != nullptr) llvm::append_range(places, llvm::reverse(event->path));
  for (const Frame& place : places)
    if (const auto found = allowed.find({place.at.file, place.at.line, finding.rule});
        found != allowed.end())
      return found->second;
  return "";
}

}  // namespace

Map mapAndCheck(const ir::Units& units, const AnalysisOptions& options, const RuleLevels& levels) {
  Map map =
      options.rust.empty() ? analyze(units, options, checkEntry) : analyzeWithRust(units, options);
  std::vector<Finding> found = std::exchange(map.findings, {});
  llvm::StringMap<const Event*> events;
  for (const Event& event : map.events) {
    events[event.id] = &event;
    for (const auto note : {notes::allocUnderLock, notes::syncUnderLock,
                            notes::pageableCopyUnderLock, notes::allocInLoop})
      if (std::optional<Finding> finding = note(map, event)) found.push_back(std::move(*finding));
  }

  const Allowed allowed = readAllowances(units, options.rust, map);
  for (const auto& [place, reason] : allowed) {
    const auto& [file, line, rule] = place;
    map.allowComments.push_back({rule, {file, line, 1}, reason});
  }
  std::set<std::tuple<std::string, std::string, unsigned, std::string>> seen;
  for (Finding& finding : found) {
    const RuleInfo& rule = *findRule(finding.rule);
    const auto configured = levels.find(finding.rule);
    const std::optional<Level> level =
        configured != levels.end() ? configured->second : std::min(rule.level, finding.level);
    const Event* event = events.lookup(finding.event);
    finding.level = level.value_or(rule.level);
    if (finding.fix.empty()) finding.fix = rule.help;
    finding.reason = reasonFor(finding, event, allowed);
    // The gate asks of each event whether a note on it was accepted.
    const bool forGate = !finding.reason.empty() && rule.level == Level::Note;
    const bool idle = rule.level == Level::Note && event != nullptr &&
                      (event->errorPath || (event->count == 0 && event->steadyCount == 0));
    if (!forGate &&
        (!level || idle ||
         !seen.emplace(finding.rule, finding.at.file, finding.at.line, finding.reason).second))
      continue;
    (finding.reason.empty() ? map.findings : map.accepted).push_back(std::move(finding));
  }
  map.findings = foldByCause(std::move(map.findings));
  return map;
}

}  // namespace vramscope
