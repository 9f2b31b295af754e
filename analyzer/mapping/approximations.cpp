// The shortcuts of both runs of an entry, once for each place.

#include "analyzer/mapping/entry_runs.h"

namespace vramscope {

void addApproximations(const EntryRuns& runs, Map& map) {
  std::vector<Approximation>& all = map.coverage.approximations;
  std::set<std::tuple<Location, Shortcut, bool>> seen;
  for (const Approximation& one : all) seen.emplace(one.at, one.kind, one.direction == Bias::Wider);
  for (const Run* run : {&runs.count, &runs.survey}) {
    for (const Approximated& one : run->ledger.shortcuts) {
      const Location at = runs.site(one.path);
      // Bounds come from the count alone.
      const Bias bias = one.bias == Bias::Under && run == &runs.survey ? Bias::Findings : one.bias;
      if (seen.emplace(at, one.kind, bias == Bias::Wider).second)
        all.push_back({one.kind, bias, at, one.message, runs.name});
    }
  }
}

}  // namespace vramscope
