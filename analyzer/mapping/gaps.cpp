// The code that an entry came to and that was not understood.

#include "analyzer/mapping/entry_runs.h"

namespace vramscope {

void addGaps(EntryRuns& runs, Map& map) {
  LockAnalysis surveyLocks(runs, runs.survey);
  for (const Unread& unread : runs.survey.ledger.unread) {
    if (unread.round == Round::StaticInit && runs.entry != kNoFunction) continue;
    map.coverage.gaps.push_back({unread.kind, runs.site(unread.path), unread.subject,
                                 unread.message, runs.name, surveyLocks.locksOf({&unread})});
  }
  if (runs.survey.history.finished && !runs.count.history.finished) {
    const Unread& stop = runs.count.ledger.unread.back();
    map.warnings.push_back("the counts of " + runs.name + " are not known: " + stop.message);
  }
}

}  // namespace vramscope
