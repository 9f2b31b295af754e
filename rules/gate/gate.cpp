#include "rules/gate/gate.h"

#include <algorithm>

#include "rules/gate/comparison.h"

namespace vramscope::gate {
namespace {

void noteDependencies(const Map& base, const Map& head, Verdict& verdict) {
  for (const Dependency& before : base.dependencies) {
    const auto after = std::ranges::find(head.dependencies, before.name, &Dependency::name);
    if (after == head.dependencies.end() || after->version == before.version) continue;
    if (!before.version.empty() && !after->version.empty())
      verdict.notes.push_back(ticked(before.name) + " went from " + before.version + " to " +
                              after->version + ".");
  }
}

bool parses(const Map& map) {
  return std::ranges::count(map.coverage.gaps, GapKind::Parse, &Gap::kind) == 0;
}

/// Both sides are timed at the head's speeds, and inside the policy's locks.
plan::TimeSpent timeOf(const Map& map, const Map& head, const Policy& policy) {
  return plan::timeSpent(plan::priceEvents(map, head.timings, policy.locks));
}

Outcome outcomeOf(const Verdict& verdict) {
  if (std::ranges::any_of(verdict.changes, &Change::fails)) return Outcome::Failed;
  return verdict.doubts.empty() ? Outcome::Passed : Outcome::Undecided;
}

}  // namespace

Verdict compare(const Map& base, const Map& head, const Policy& policy) {
  Comparison comparison{base, head, policy, Locks(base, head, policy)};
  Verdict verdict{
      .locks = policy.locks, .peakBefore = base.peak.device, .peakAfter = head.peak.device};
  // A map with holes would show its missing parts as added or removed.
  if (!parses(base) || !parses(head)) {
    checkCoverage(comparison, verdict);
    verdict.outcome = Outcome::Undecided;
    return verdict;
  }

  comparison.matching = matchEvents(base, head, comparison.locks);
  if (!comparison.prover.sameValues())
    verdict.notes.emplace_back(
        "The two maps give their inputs different values, so formulas were compared, not bytes.");
  noteDependencies(base, head, verdict);
  // Without a footprint, a map does not say what comes from a pool.
  if (comparison.prover.sameValues() && !base.peak.footprint.empty() &&
      !head.peak.footprint.empty())
    verdict.times = {timeOf(base, head, policy), timeOf(head, head, policy)};
  verdict.unit = head.unit;
  checkLocks(comparison, verdict);
  checkProtection(comparison, verdict);
  checkEvents(comparison, verdict);
  checkForeign(comparison, verdict);
  checkFindings(comparison, verdict);
  checkPeak(comparison, verdict);
  checkCoverage(comparison, verdict);
  std::ranges::stable_partition(verdict.changes, &Change::fails);
  verdict.outcome = outcomeOf(verdict);
  return verdict;
}

}  // namespace vramscope::gate
