// The gate never passes code that it could not read: inside a guarded lock, the change may add no
// gap, may not come to an old one more often, and may not add to what lies behind one.

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <map>
#include <set>

#include "rules/gate/comparison.h"
#include "rules/gate/conditions.h"
#include "rules/gate/turns.h"

namespace vramscope::gate {
namespace {

void doubtParseErrors(const Map& map, const std::string& side, Verdict& verdict) {
  for (const Gap& gap : map.coverage.gaps)
    if (gap.kind == GapKind::Parse)
      verdict.doubts.push_back({gap.at, side + " does not parse: " + gap.message});
}

bool endsAnalysis(const Gap& gap) {
  return gap.kind == GapKind::Budget && gap.subject == "analysis";
}

/// The gaps of one side that are inside a guarded lock, by kind and subject.
using Subject = std::pair<GapKind, std::string>;
using Gaps = std::vector<const Gap*>;

std::map<Subject, Gaps> lockedGaps(const Comparison& comparison, const Map& map) {
  std::map<Subject, Gaps> gaps;
  for (const Gap& gap : map.coverage.gaps)
    if (!endsAnalysis(gap) && !gap.fatal && comparison.locks.firstGuarded(gap.locks) != nullptr)
      gaps[{gap.kind, gap.subject}].push_back(&gap);
  return gaps;
}

/// Whether `after` is taken no more often than `before`, whatever the inputs.
bool isWithin(const Route& after, const Route& before) {
  if (after.phase == Phase::PerCall && before.phase != Phase::PerCall) return false;
  // The loops around a cache say nothing of how often it is filled.
  if (after.phase == Phase::FirstUse && before.phase == Phase::PerCall) return true;
  InputSets sets;
  const InputSets::Shift shift = sets.compare(before.frequency, after.frequency);
  const bool repeats = after.frequency.when.empty() ||
                       after.frequency.when[static_cast<size_t>(Occasion::LaterTurn)] != 0;
  if (repeats && (turnsOf(after.countExpr) > turnsOf(before.countExpr) ||
                  turnsMore(before.frequency, after.frequency)))
    return false;
  return !losesTest(before.frequency, after.frequency) &&
         llvm::none_of(shift.gained, [&](Edge inputs) { return sets.possible(inputs); });
}

class GapCheck {
 public:
  GapCheck(const Comparison& comparison, Verdict& verdict)
      : comparison_(comparison), verdict_(verdict) {}

  void run() {
    std::map<Subject, Gaps> base = lockedGaps(comparison_, comparison_.base);
    const std::map<Subject, Gaps> head = lockedGaps(comparison_, comparison_.head);
    for (const auto& [subject, after] : head) {
      auto twin = base.find(subject);
      if (twin == base.end())
        twin = llvm::find_if(base, [&](const auto& former) {
          return !head.contains(former.first) && isRenaming(*former.second[0], *after[0]);
        });
      if (twin == base.end()) {
        for (const Gap* gap : after) doubtNew(*gap);
        continue;
      }
      compare(twin->second, after);
      base.erase(twin);
    }
    checkLimits();
  }

 private:
  static bool isRenaming(const Gap& before, const Gap& after) {
    return before.kind == after.kind && !after.shape.empty() && before.shape == after.shape;
  }

  void compare(const Gaps& before, const Gaps& after) {
    // A map of release 0.1.0 has only the places.
    if (!comparison_.base.coverage.listsSuspects) {
      if (placesOf(after) > placesOf(before)) doubtNew(*after.back());
      return;
    }
    if (const Gap* gap = withNewRoute(before, after))
      doubt(gap->at, "The change comes more often to " + ticked(gap->subject) + inside(*gap) +
                         ", which was not understood: " + sentence(gap->message));
    for (const Suspect* suspect : grownSuspects(comparison_, behind(before), behind(after)))
      doubt(suspect->at.file.empty() ? after[0]->at : suspect->at,
            "Behind " + ticked(after[0]->subject) + inside(*after[0]) + ", " +
                describeSuspect(*suspect) + " may allocate, and is new or reached more often.");
  }

  static size_t placesOf(const Gaps& gaps) {
    std::set<Location> places;
    for (const Gap* gap : gaps) places.insert(gap->at);
    return places.size();
  }

  static std::vector<const Suspect*> behind(const Gaps& gaps) {
    std::map<std::pair<Location, std::string>, const Suspect*> distinct;
    for (const Gap* gap : gaps)
      for (const Suspect& suspect : gap->behind)
        distinct.try_emplace({suspect.at, suspect.what}, &suspect);
    const auto suspects = llvm::make_second_range(distinct);
    return {suspects.begin(), suspects.end()};
  }

  static bool hasEntry(const Map& map, const std::string& name) {
    return std::ranges::count(map.entries, name, &Entry::name) != 0;
  }

  /// A gap with a route that no route of the base accounts for, or null.
  const Gap* withNewRoute(const Gaps& before, const Gaps& after) const {
    std::vector<const Route*> base;
    std::vector<const Route*> head;
    for (const Gap* gap : before) llvm::append_range(base, llvm::make_pointer_range(gap->routes));
    for (const Gap* gap : after) llvm::append_range(head, llvm::make_pointer_range(gap->routes));
    const std::vector<const Route*> all = head;
    const auto sameEntry = [&](const Route& a, const Route& b) {
      return a.entry == b.entry || !hasEntry(comparison_.head, a.entry) ||
             !hasEntry(comparison_.base, b.entry);
    };
    // Equal routes first, so that none takes the wider one that another needs.
    cancelPairs(base, head, [](const Route& a, const Route& b) {
      return a.entry == b.entry && isWithin(b, a) && isWithin(a, b);
    });
    cancelPairs(base, head,
                [&](const Route& a, const Route& b) { return sameEntry(a, b) && isWithin(b, a); });
    for (const Route* route : head) {
      // A new way into an old function that takes the lock adds nothing to what the lock holds.
      const auto isOldTwin = [&](const Route* other) {
        return other->section == route->section && !llvm::is_contained(head, other);
      };
      if (!hasEntry(comparison_.base, route->entry) && llvm::any_of(all, isOldTwin)) continue;
      return *llvm::find_if(after, [&](const Gap* gap) {
        return llvm::is_contained(llvm::make_pointer_range(gap->routes), route);
      });
    }
    return nullptr;
  }

  /// A new limit may have cut the analysis short of the lock. Where an old one falls is chance.
  void checkLimits() {
    const auto wasInLock = [&](const Event* event) {
      return comparison_.locks.firstGuarded(event->locks) != nullptr;
    };
    Gaps base;
    Gaps head;
    for (const Gap& gap : comparison_.base.coverage.gaps)
      if (endsAnalysis(gap)) base.push_back(&gap);
    for (const Gap& gap : comparison_.head.coverage.gaps)
      if (endsAnalysis(gap)) head.push_back(&gap);
    cancelPairs(base, head, [](const Gap& a, const Gap& b) { return a.entry == b.entry; });
    cancelPairs(base, head,
                [&](const Gap& a, const Gap&) { return !hasEntry(comparison_.head, a.entry); });
    for (const Gap* gap : head)
      if (comparison_.locks.firstGuarded(gap->locks) != nullptr ||
          llvm::any_of(comparison_.matching.removed, wasInLock))
        doubtNew(*gap);
  }

  std::string inside(const Gap& gap) const {
    const LockState* lock = comparison_.locks.firstGuarded(gap.locks);
    return lock == nullptr ? "" : " inside " + ticked(lock->name);
  }

  static std::string sentence(llvm::StringRef text) { return text.rtrim('.').str() + "."; }

  void doubtNew(const Gap& gap) {
    doubt(gap.at,
          "New code" + inside(gap) +
              (gap.kind == GapKind::UnseenCall
                   ? " calls " + ticked(gap.subject) +
                         ", whose body is not in sight. Add its source or, if it never touches the "
                         "GPU, add it to `host_only` in vramscope.toml, in a change of its own."
                   : " was not understood: " + sentence(gap.message)));
  }

  void doubt(const Location& at, const std::string& message) {
    if (said_.emplace(at, message).second) verdict_.doubts.push_back({at, message});
  }

  const Comparison& comparison_;
  Verdict& verdict_;
  std::set<std::pair<Location, std::string>> said_;
};

void noteUnreached(const Comparison& comparison, Verdict& verdict) {
  const size_t before = comparison.base.coverage.unreached.size();
  const size_t after = comparison.head.coverage.unreached.size();
  if (after > before)
    verdict.notes.push_back("Allocation calls that no entry reaches went from " +
                            std::to_string(before) + " to " + std::to_string(after) +
                            "; `vramscope map` lists them.");
}

}  // namespace

void checkCoverage(const Comparison& comparison, Verdict& verdict) {
  const size_t known = verdict.doubts.size();
  doubtParseErrors(comparison.base, "The base", verdict);
  doubtParseErrors(comparison.head, "The change", verdict);
  if (verdict.doubts.size() != known) return;
  GapCheck(comparison, verdict).run();
  checkSuspects(comparison, verdict);
  noteUnreached(comparison, verdict);
}

}  // namespace vramscope::gate
