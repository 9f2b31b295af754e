#include "rules/gate/weakening.h"

#include <llvm/ADT/STLExtras.h>

#include "rules/gate/conditions.h"
#include "rules/gate/turns.h"

namespace vramscope::gate {
namespace {

class Search {
 public:
  explicit Search(const Comparison& comparison) : comparison_(comparison) {}

  Weakenings run() {
    for (const Event* gone : comparison_.matching.removed)
      if (isLocked(*gone)) losses_.push_back({gone, sets_.of(gone->frequency)});
    for (const auto& [before, after] : comparison_.matching.matches)
      if (before != nullptr && isLocked(*before)) compare(*before, *after);
    for (Share& gain : gains_) {
      if (takesOver(gain)) continue;
      for (Share& loss : losses_)
        if (areAlike(*loss.event, *gain.event)) sets_.cancel(gain.inputs, loss.inputs);
      if (llvm::any_of(gain.inputs, [&](Edge inputs) { return sets_.possible(inputs); }))
        found_[gain.event] = Weakening::Condition;
    }
    return std::move(found_);
  }

 private:
  struct Share {
    const Event* event;
    InputSets::Inputs inputs;
  };

  static bool areAlike(const Event& a, const Event& b) {
    return a.op == b.op && a.entry == b.entry && a.program == b.program;
  }

  /// Whether it is the fallback of one allocation that is gone, and runs for no more new inputs
  /// than that did. Its later turns and calls are then judged by their counts and phases alone.
  bool takesOver(const Share& gain) {
    constexpr auto kFirst = static_cast<size_t>(Occasion::FirstCall);
    if (!sets_.possible(gain.inputs[kFirst])) return false;
    for (Share& loss : losses_) {
      InputSets::Inputs rest = gain.inputs;
      InputSets::Inputs spare = loss.inputs;
      sets_.cancel(rest, spare);
      if (!areAlike(*loss.event, *gain.event) || sets_.possible(rest[kFirst]) ||
          !llvm::is_contained(comparison_.matching.removed, loss.event))
        continue;
      loss.inputs = spare;
      return true;
    }
    return false;
  }

  bool isLocked(const Event& event) const {
    return isAllocation(event) && comparison_.locks.firstGuarded(event.locks) != nullptr;
  }

  void compare(const Event& before, const Event& after) {
    if (!isLocked(after)) return losses_.push_back({&before, sets_.of(before.frequency)});
    // A static is initialised once, whichever call comes to it first.
    if (!after.once.empty() && after.phase != Phase::PerCall) return;
    InputSets::Shift shift =
        sets_.compare(before.frequency, after.frequency, !sameFormula(before.size, after.size));
    const auto ignore = [&](Occasion occasion) {
      shift.gained[static_cast<size_t>(occasion)] = kFalseEdge;
    };
    // Loops that came or went are compared by their turns. A cache is filled in any of them.
    const bool sameLoops = turnsOf(before) == turnsOf(after);
    if (!sameLoops) ignore(Occasion::LaterTurn);
    const bool counted = comparison_.sameValues && before.count && after.count;
    if (!sameLoops || counted) ignore(Occasion::LateTurn);
    gains_.push_back({&after, shift.gained});
    losses_.push_back({&before, shift.lost});
    if (losesTest(before.frequency, after.frequency)) found_[&after] = Weakening::Unknown;
    if (after.phase != Phase::FirstUse && turnsMore(before.frequency, after.frequency) &&
        !(counted && after.count < before.count))
      found_[&after] = Weakening::Turns;
  }

  const Comparison& comparison_;
  InputSets sets_;
  std::vector<Share> gains_;
  std::vector<Share> losses_;
  Weakenings found_;
};

}  // namespace

Weakenings findWeakenings(const Comparison& comparison) { return Search(comparison).run(); }

}  // namespace vramscope::gate
