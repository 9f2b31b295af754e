// The gate never passes code that it could not read: inside a guarded lock, the change may add no
// gap, may not come to an old one more often, and may not add to what lies behind one.

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <map>
#include <set>

#include "rules/gate/comparison.h"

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
    if (const Gap* gap = withNewRoute(before, after))
      doubt(gap->at, "The change comes more often to " + ticked(gap->subject) + inside(*gap) +
                         ", which was not understood: " + sentence(gap->message));
    for (const Suspect* suspect : grownSuspects(comparison_, behind(before), behind(after)))
      doubt(suspect->at.file.empty() ? after[0]->at : suspect->at,
            "Behind " + ticked(after[0]->subject) + inside(*after[0]) + ", " +
                describeSuspect(*suspect) + " may allocate, and is new or reached more often.");
  }

  static std::vector<const Suspect*> behind(const Gaps& gaps) {
    std::map<std::pair<Location, std::string>, const Suspect*> distinct;
    for (const Gap* gap : gaps)
      for (const Suspect& suspect : gap->behind)
        distinct.try_emplace({suspect.at, suspect.what}, &suspect);
    const auto suspects = llvm::make_second_range(distinct);
    return {suspects.begin(), suspects.end()};
  }

  using Routes = std::vector<std::pair<const Route*, const Gap*>>;

  static std::map<std::string, Routes> routesByEntry(const Gaps& gaps) {
    std::map<std::string, Routes> routes;
    for (const Gap* gap : gaps)
      for (const Route& route : gap->routes) routes[route.entry].emplace_back(&route, gap);
    return routes;
  }

  static Item itemOf(const Route& route) {
    return {.times = route.times,
            .turns = route.countExpr,
            .recurrence = route.phase == Phase::PerCall ? 1U : 0U};
  }

  static const Entry* entryNamed(const Map& map, const std::string& name) {
    const auto found = std::ranges::find(map.entries, name, &Entry::name);
    return found != map.entries.end() ? &*found : nullptr;
  }

  /// A gap that some entry is not shown to reach as seldom as before, or null.
  const Gap* withNewRoute(const Gaps& before, const Gaps& after) const {
    std::map<std::string, Routes> base = routesByEntry(before);
    const std::map<std::string, Routes> head = routesByEntry(after);
    std::set<std::string> oldSections;
    for (const auto& [entry, routes] : head)
      for (const auto& [route, gap] : routes)
        if (base.contains(entry)) oldSections.insert(route->section);
    for (const auto& [entry, routes] : head) {
      const bool isNew = !entry.empty() && entryNamed(comparison_.base, entry) == nullptr;
      const auto former = !isNew ? base.find(entry) : llvm::find_if(base, [&](const auto& one) {
        return entryNamed(comparison_.head, one.first) == nullptr;
      });
      BySide<std::vector<Item>> items;
      for (const auto& [route, gap] : former != base.end() ? former->second : Routes())
        items[kBase].push_back(itemOf(*route));
      std::vector<const Gap*> gaps;
      for (const auto& [route, gap] : routes) {
        // A new way into an old function that takes the lock adds nothing to what the lock holds.
        if (isNew && former == base.end() && oldSections.contains(route->section)) continue;
        Item& item = items[kHead].emplace_back(itemOf(*route));
        if (gaps.size() < items[kBase].size()) item.twin = gaps.size();
        gaps.push_back(gap);
      }
      comparison_.prover.setEntries(
          former != base.end() ? entryNamed(comparison_.base, former->first) : nullptr,
          entryNamed(comparison_.head, entry));
      for (const auto [gap, growth] : llvm::zip(gaps, comparison_.prover.findGrowth(items)))
        if (growth) return gap;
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
    cancelPairs(base, head, [&](const Gap& a, const Gap&) {
      return entryNamed(comparison_.head, a.entry) == nullptr;
    });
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
