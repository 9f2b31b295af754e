#include "rules/gate/matching.h"

#include <algorithm>
#include <array>
#include <list>
#include <set>
#include <tuple>

namespace vramscope::gate {
namespace {

/// What two events may have in common.
enum Likeness : uint8_t {
  kVariable = 1U << 0U,
  kSize = 1U << 1U,
  kApi = 1U << 2U,
  kPath = 1U << 3U,    ///< The same functions.
  kPlace = 1U << 4U,   ///< The user's line is in the same function, or one that came or went.
  kLayout = 1U << 5U,  ///< Each call on the path is as wide and as far indented.
  kPhase = 1U << 6U,
};

/// From the surest match to the loosest, so that no loose one takes what a surer one needs.
constexpr auto kRounds = std::to_array<unsigned>({
    kVariable | kSize | kApi | kPath | kPhase | kLayout,  // untouched
    kVariable | kSize | kApi | kPath,                     // reformatted
    kVariable | kSize | kPhase,                           // moved, extracted or inlined
    kVariable | kSize,
    kVariable | kPath,          // resized
    kSize | kApi | kPath,       // variable renamed
    kVariable | kApi | kPlace,  // resized and moved
    kSize | kApi | kPlace,      // renamed and extracted
    kSize | kApi | kPhase,      // renamed and moved
});

bool sameKind(const Event& a, const Event& b) {
  return std::tie(a.op, a.space, a.direction) == std::tie(b.op, b.space, b.direction);
}

bool samePath(const Event& a, const Event& b) {
  return std::ranges::equal(a.path, b.path, {}, &Frame::function, &Frame::function);
}

bool sameLayout(const Event& a, const Event& b) {
  const auto layout = [](const Frame& frame) { return std::tie(frame.at.column, frame.endColumn); };
  return std::ranges::equal(a.path, b.path, {}, layout, layout);
}

/// The names that one map uses; one that only one side uses may have been renamed.
struct Vocabulary {
  explicit Vocabulary(const Map& map) {
    for (const Event& event : map.events) {
      for (const Frame& frame : event.path) functions.insert(frame.function);
      inputs.insert(event.size.inputs.begin(), event.size.inputs.end());
    }
  }

  std::set<std::string> functions;
  std::set<std::string> inputs;
};

class Matcher {
 public:
  Matcher(const Map& base, const Map& head, const Locks& locks)
      : locks_(locks), base_(base), head_(head) {
    for (const Event& event : base.events) unmatched_.push_back(&event);
    for (const Event& event : head.events) result_.matches.push_back({.after = &event});
    // A program gets a name when a second one comes, and another when its file moves.
    for (const Entry& entry : head.entries) {
      const EntryKey key{entry.program, entry.name};
      const auto former = std::ranges::find_if(base.entries, [&](const Entry& one) {
        return one.name == entry.name && findEntry(head, {one.program, one.name}) == nullptr;
      });
      if (findEntry(base, key) != nullptr)
        result_.entries[key] = key;
      else if (former != base.entries.end())
        result_.entries[key] = {former->program, former->name};
    }
  }

  Matching run() {
    for (const bool sameEntry : {true, false})
      for (const unsigned wanted : kRounds) {
        matchRound(wanted, sameEntry, /*sameLocks=*/true);
        // Twins that only their layout tells apart are better paired by their locks.
        if ((wanted & kLayout) == 0) matchRound(wanted, sameEntry, /*sameLocks=*/false);
      }
    // An entry under a new name is the one whose events it has.
    for (const auto [before, after] : result_.matches)
      if (before != nullptr)
        result_.entries.try_emplace({after->program, after->entry}, before->program, before->entry);
    result_.removed.assign(unmatched_.begin(), unmatched_.end());
    return std::move(result_);
  }

 private:
  void matchRound(unsigned wanted, bool sameEntry, bool sameLocks) {
    for (Match& match : result_.matches) {
      if (match.before != nullptr) continue;
      const EntryKey own{match.after->program, match.after->entry};
      const EntryKey former = result_.formerEntry(own);
      const bool isNew = !result_.entries.contains(own);
      const auto found = std::ranges::find_if(unmatched_, [&](const Event* before) {
        return (sameEntry ? before->entry == former.second && before->program == former.first
                          : isNew || isHoisted(*before, *match.after)) &&
               alike(*before, *match.after, wanted) &&
               (!sameLocks || locks_.unchanged(*before, *match.after));
      });
      if (found == unmatched_.end()) continue;
      match.before = *found;
      unmatched_.erase(found);
    }
  }

  bool alike(const Event& a, const Event& b, unsigned wanted) const {
    const auto ignores = [&](Likeness likeness) { return (wanted & likeness) == 0; };
    return sameKind(a, b) && (ignores(kPhase) || a.phase == b.phase) &&
           (ignores(kVariable) || a.variable == b.variable) && (ignores(kApi) || a.api == b.api) &&
           (ignores(kSize) || sameSize(a.size, b.size)) && (ignores(kPath) || samePath(a, b)) &&
           (ignores(kLayout) || sameLayout(a, b)) && (ignores(kPlace) || samePlace(a, b));
  }

  /// `4 * rows` and `4 * columns` have one shape, but are one size only if `rows` was renamed.
  bool sameSize(const Size& a, const Size& b) const {
    const auto swapped = [](const Size& size, const Size& other, const Vocabulary& otherSide) {
      return std::ranges::any_of(size.inputs, [&](const std::string& input) {
        return std::ranges::count(other.inputs, input) == 0 && otherSide.inputs.contains(input);
      });
    };
    return sameFormula(a, b) && !(swapped(a, b, head_) && swapped(b, a, base_));
  }

  bool samePlace(const Event& a, const Event& b) const {
    const std::string& before = a.userLine().function;
    const std::string& after = b.userLine().function;
    return before == after || !head_.functions.contains(before) || !base_.functions.contains(after);
  }

  const Locks& locks_;
  Vocabulary base_;
  Vocabulary head_;
  std::list<const Event*> unmatched_;
  Matching result_;
};

}  // namespace

const Entry* findEntry(const Map& map, const EntryKey& key) {
  const auto found = std::ranges::find_if(map.entries, [&](const Entry& one) {
    return one.program == key.first && one.name == key.second;
  });
  return found != map.entries.end() ? &*found : nullptr;
}

bool sameFormula(const Size& a, const Size& b) {
  if (a.inputs.empty() && b.inputs.empty() && a.bytes && b.bytes) return a.bytes == b.bytes;
  return a.shape.empty() || b.shape.empty() ? a.expr == b.expr : a.shape == b.shape;
}

Matching matchEvents(const Map& base, const Map& head, const Locks& locks) {
  return Matcher(base, head, locks).run();
}

}  // namespace vramscope::gate
