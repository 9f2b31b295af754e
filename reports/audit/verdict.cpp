// The first screen: what a reviewer needs before any table.

#include <llvm/ADT/MapVector.h>

#include <algorithm>

#include "reports/audit/sections.h"
#include "reports/audit/tally.h"
#include "rules/budget.h"
#include "support/text.h"

namespace vramscope::audit {
namespace {

using namespace doc;

constexpr size_t kMostScopes = 3;

bool isPerCall(const Event& event) { return event.phase == Phase::PerCall; }

Text allocationsHeadline(const MapView& view) {
  const Map& map = view.map();
  const Events all = view.select(takesMemory);
  const std::string perCall = view.phaseName(Phase::PerCall);
  if (!hasGuardedRegion(map)) {
    const size_t hot = tally(all, isPerCall).paths;
    return strong(counted(all.size(), "allocation") + ", " + (hot == 0 ? "none" : withCommas(hot)) +
                  " of them " + perCall + ".");
  }
  const auto inside = [&](const Event& event) { return guardedLock(map, event.locks) != nullptr; };
  const size_t locked = tally(all, inside).paths;
  const size_t hot =
      tally(all, [&](const Event& event) { return inside(event) && isPerCall(event); }).paths;
  Text text =
      strong(hot == 0 ? "No " + perCall + " allocation" : counted(hot, perCall + " allocation")) +
      " inside " + guardedLocksText(map) + ".";
  if (locked > hot)
    text += " " + withCommas(locked - hot) + (hot > 0 ? " more" : "") + " inside it " +
            (locked - hot == 1 ? "happens" : "happen") + " only once.";
  if (all.size() > locked)
    text += " " + withCommas(all.size() - locked) + (all.size() - locked == 1 ? " is" : " are") +
            " outside.";
  const auto undecided = [](const Event* event) {
    return !event->count && !event->condition.empty();
  };
  if (std::ranges::count_if(all, undecided) > 1)
    text += " These are call paths; the inputs decide which of them run.";
  return text;
}

Text missingLocksText(const MapView& view) {
  const Map& map = view.map();
  std::vector<Text> names;
  for (const std::string& name : map.missingLocks) names.push_back(code(name));
  Text text = strong("This code has no") + " " + join(names, " and no ") +
              ": no entry takes a lock of that name, so nothing can be inside it.";
  std::set<std::pair<std::string, Location>> seen;
  std::vector<Text> others;
  for (const Event* event : view.select(takesMemory))
    for (const LockState& lock : event->locks)
      if (event->phase == Phase::PerCall && guardedLock(map, {lock}) == nullptr &&
          seen.emplace(lock.name, lock.acquired).second)
        others.push_back(code(lock.name) + " (" + code(view.place(lock.acquired)) + ")");
  if (!others.empty())
    text += " It allocates inside " + series(others, 3) + "; " + code("--lock") +
            " guards another name.";
  return text;
}

Text peakLine(const MapView& view, const ReportOptions& options) {
  const Peaks& peak = view.map().peak;
  Text text = strong("Peak:") + " " + peakSentence(peak.device);
  if (peak.device.isSettled()) {
    text += " of device memory";
    if (peak.device.atLeast >= 1024) text += " (" + counted(peak.device.atLeast, "byte") + ")";
    std::vector<Text> names;
    for (const Event* event : liveAt(view, peak.device))
      if (!event->variable.empty()) names.push_back(code(event->variable));
    if (!names.empty()) text += ", with " + series(names, 2) + " live";
    if (!peak.device.atMost)
      text += view.map().coverage.complete ? "; it has no upper bound (see Approximations)"
                                           : "; code that was not understood may add to it";
  } else if (!peak.device.missing.empty()) {
    text += ", until " + counted(peak.device.missing.size(), "input is", "inputs are") +
            " set (see Inputs)";
    if (!options.suggestedScenario.empty())
      text += "; " + code("--scenario " + options.suggestedScenario) + " is built in";
  }
  if (peak.pinned.atLeast != 0) text += "; " + bytesText(peak.pinned) + " pinned on the host";
  return text + ". Pageable host memory is not counted.";
}

/// "79 copies of 61.55 GiB to the device", or the number of paths when counts are not known.
Text copiesText(const Events& events, Direction direction, const char* where) {
  const Tally copies = tally(events, [&](const Event& event) {
    return event.op == Op::Copy && trueDirection(event) == direction;
  });
  if (copies.paths == 0) return {};
  if (!copies.count.complete)
    return "copies " + std::string(where) + " on " + counted(copies.paths, "path");
  Text text = counted(copies.count.known, "copy", "copies") + " " + where;
  if (!copies.bytes.complete) return text;
  const auto from = [&](HostMemory memory) {
    return tally(events, [&](const Event& event) {
      return trueDirection(event) == direction && event.hostMemory == memory;
    });
  };
  const Tally pageable = from(HostMemory::Pageable);
  const Tally unknown = from(HostMemory::Unknown);
  text += " (" + bytesText(copies.bytes);
  if (pageable.paths == copies.paths) return text + ", all pageable)";
  if (pageable.paths > 0) text += ", " + bytesText(pageable.bytes) + " of it pageable";
  if (unknown.paths > 0) text += ", " + bytesText(unknown.bytes) + " not known to be pinned";
  return text + ")";
}

Text scopeLine(const MapView& view, const Scope& scope, const Events& all) {
  std::vector<Text> parts;
  const Tally taken = tally(scope.events, takesMemory);
  if (taken.paths > 0 && taken.bytes.complete)
    parts.push_back(bytesText(taken.bytes) + " allocated in all");
  parts.push_back(copiesText(scope.events, Direction::HostToDevice, "to the device"));
  parts.push_back(copiesText(scope.events, Direction::DeviceToHost, "to the host"));
  const Tally syncs = tally(scope.events, [](const Event& event) { return event.op == Op::Sync; });
  if (syncs.paths > 0)
    parts.emplace_back(syncs.count.complete ? counted(syncs.count.known, "sync")
                                            : "syncs on " + counted(syncs.paths, "path"));
  std::erase_if(parts, [](const Text& part) { return part.empty(); });
  if (parts.empty()) return {};
  return strong("Inside") + " " + scopeText(scope, all) +
         (scope.repeats ? ", in the first " + view.map().unit : "") + ": " + series(parts) + ".";
}

void addScopeLines(List& list, const MapView& view) {
  const Events locked = view.select(
      [&](const Event& event) { return guardedLock(view.map(), event.locks) != nullptr; });
  size_t lines = 0;
  for (const Scope& scope : byScope(view, locked)) {
    if (!scope.guarded) continue;
    const Text line = scopeLine(view, scope, locked);
    if (!line.empty() && lines++ < kMostScopes) list.items.push_back(line);
  }
}

Text findingsLine(const MapView& view) {
  const Map& map = view.map();
  llvm::MapVector<std::string, size_t, std::map<std::string, unsigned>> byRule;
  for (const Finding* finding : rankedDefects(view)) ++byRule[finding->rule];
  std::vector<Text> defects;
  defects.reserve(byRule.size());
  for (const auto& [rule, count] : byRule) defects.push_back(withCommas(count) + " " + code(rule));
  const Text totals =
      strong("Findings:") + " " + (map.findings.empty() ? "none" : findingTotals(map)) + ".";
  return defects.empty() ? totals : totals + " To look at: " + series(defects, 4) + ".";
}

/// Against the card that the map was made for; else the smallest usual size that is enough.
Text fitLine(const Map& map, const ReportOptions& options) {
  const Demand demand = deviceDemand(map, options.workers);
  const Text workers = options.workers > 1 ? " for " + counted(options.workers, "worker") : "";
  const Text card = map.device.empty() ? Text("the card") : code(map.device);
  if (map.cardMemory && demand.atLeast > *map.cardMemory)
    return strong("Does not fit") + " " + card + workers + ": it requests " +
           formatBytes(demand.atLeast) + " of " + formatBytes(*map.cardMemory) + ". " +
           code("vramscope plan --for peak") + " looks for steps that make it fit.";
  if (demand.atLeast == 0 && demand.atMost == 0) return {};
  if (map.isForAmd && map.cardMemory && demand.atMost && demand.atMost <= map.cardMemory)
    return strong("The requests fit") + " " + card + " (" + formatBytes(*map.cardMemory) + ")" +
           workers + ".";
  if (!demand.needs)
    return demand.atMost ? Text()
                         : strong("Fit not known:") +
                               (map.peak.device.isSettled() && !map.coverage.complete
                                    ? " code that was not understood may allocate more."
                                    : " the peak has no upper bound yet.");
  const uint64_t need = *demand.needs + options.headroom;
  const Text needs = "a card needs " + formatBytes(need) + workers + ", context included";
  if (!map.cardMemory)
    return strong("Fits") + " a card that has " + formatBytes(need) + workers +
           ", context included.";
  return strong(need <= *map.cardMemory ? "Fits" : "May not fit") + " " + card + " (" +
         formatBytes(*map.cardMemory) + "): " + needs + ".";
}

Text coverageLine(const MapView& view) {
  const Map& map = view.map();
  if (map.coverage.complete) {
    const bool cutShort = std::ranges::any_of(map.coverage.approximations, [](const auto& one) {
      return one.direction == Bias::Under && !one.entry.empty();  // Rust has a line of its own.
    });
    const Text text =
        strong("Coverage:") + " everything that the entries reach was " +
        (cutShort ? "read, with shortcuts that leave no upper bound (see Approximations)"
                  : "understood") +
        (map.foreign.empty() ? "" : "; Rust is read for its calls and locks only");
    if (map.coverage.unreached.empty() || std::ranges::any_of(map.events, takesMemory))
      return text + ".";
    return text + ", but " +
           counted(map.coverage.unreached.size(), "allocation call lies", "allocation calls lie") +
           " beyond them (see Coverage).";
  }
  const auto inside = std::ranges::count_if(
      map.coverage.gaps, [&](const Gap& gap) { return guardedLock(map, gap.locks) != nullptr; });
  Text text = strong("Incomplete:") + " " +
              counted(map.coverage.gaps.size(), "place was", "places were") + " not understood";
  if (inside > 0) text += ", " + withCommas(inside) + " of them inside " + guardedLocksText(map);
  if (map.coverage.gaps.empty()) return text + ".";
  const Gap& first = map.coverage.gaps.front();
  return text + " (see Coverage). The first is " + code(view.place(first.at)) + ": " +
         prose(first.message) + ".";
}

Text provenanceLine(const Map& map) {
  std::vector<Text> parts;
  if (!map.scenario.empty()) parts.push_back("scenario " + code(map.scenario));
  if (!map.device.empty()) parts.push_back("device " + code(map.device));
  for (const Dependency& dependency : map.dependencies)
    parts.push_back(
        join({dependency.name, dependency.version,
              dependency.origin.empty() ? Text() : "(" + prose(dependency.origin) + ")"},
             " "));
  return parts.empty() ? Text() : strong("Made with:") + " " + join(parts, "; ") + ".";
}

}  // namespace

bool hasGuardedRegion(const Map& map) {
  return std::ranges::any_of(map.regions, &Region::guarded) ||
         std::ranges::any_of(map.events, [&](const Event& event) {
           return guardedLock(map, event.locks) != nullptr;
         });
}

Text guardedLocksText(const Map& map) {
  std::set<std::string> names(map.guardedLocks.begin(), map.guardedLocks.end());
  for (const std::string& missing : map.missingLocks) names.erase(missing);
  if (map.guardedLocks.empty())
    for (const Region& region : map.regions) names.insert(region.lock);
  if (names.empty() || names.size() > 2) return "a lock";
  std::vector<Text> parts;
  parts.reserve(names.size());
  for (const std::string& name : names) parts.push_back(code(name));
  return join(parts, " or ");
}

void addVerdict(Document& out, const MapView& view, const ReportOptions& options,
                const plan::Plan& plan) {
  const Map& map = view.map();
  out.emplace_back(Heading{
      1, join({"GPU memory map", map.profile.empty() ? options.projectName : map.profile}, ": ")});
  // Code that does not parse may hold the lock that seems to be missing.
  const auto error = std::ranges::find(map.coverage.gaps, GapKind::Parse, &Gap::kind);
  if (error != map.coverage.gaps.end())
    out.emplace_back(Paragraph{
        strong("Some code does not parse, and what it allocates is missing below.") +
        " The first error is at " + code(view.place(error->at)) + ": " + error->message + "."});
  else if (!map.missingLocks.empty())
    out.emplace_back(Paragraph{missingLocksText(view)});
  out.emplace_back(Paragraph{allocationsHeadline(view)});

  List list;
  if (options.budget) {
    const BudgetVerdict budget =
        checkBudget(map, *options.budget, options.headroom, options.workers);
    list.items.push_back(strong(budget.passed ? "Budget met:" : "Budget failed:") + " " +
                         prose(budget.message) + ".");
  }
  // A budget stands in for the card, unless the card is too small.
  const Demand demand = deviceDemand(map, options.workers);
  const bool overflows =
      map.cardMemory && demand.needs.value_or(demand.atLeast) + options.headroom > *map.cardMemory;
  if (const Text fit = fitLine(map, options); !fit.empty() && (!options.budget || overflows))
    list.items.push_back(fit);
  list.items.push_back(peakLine(view, options));
  if (const Text footprint = footprintLine(map); !footprint.empty())
    list.items.push_back(footprint);
  addScopeLines(list, view);
  if (!map.foreign.empty()) list.items.push_back(foreignLine(map));
  list.items.push_back(findingsLine(view));
  if (const Text first = firstStepLine(view, options, plan); !first.empty())
    list.items.push_back(first);
  list.items.push_back(coverageLine(view));
  for (const std::string& warning : map.warnings)
    list.items.push_back(strong("Warning:") + " " + prose(warning));
  if (const Text provenance = provenanceLine(map); !provenance.empty())
    list.items.push_back(provenance);
  out.emplace_back(std::move(list));
}

}  // namespace vramscope::audit
