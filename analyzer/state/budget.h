#pragma once

#include <string>
#include <utility>

#include "analyzer/symbolic/logic.h"
#include "support/stop.h"

namespace vramscope {

/// The work that a run has done, and what the code being tried may still do.
class Budget {
 public:
  /// `factor` multiplies what a single call, loop or recursion may take.
  Budget(Logic& logic, const Limits& limits, uint64_t factor)
      : logic_(logic), limits_(limits), factor_(factor) {}

  const Limits& limits() const { return limits_; }
  uint64_t hostSteps() const { return limits_.hostSteps * factor_; }
  uint64_t loopSteps() const { return limits_.loopSteps * factor_; }
  uint64_t recursion() const { return limits_.recursion * factor_; }

  uint64_t steps() const { return steps_; }
  /// Throws BudgetExceeded after the last step.
  void spend(uint64_t steps = 1) {
    steps_ += steps;
    logic_.credit(steps * kNodeWorkPerStep);
    if (steps_ > limits_.steps)
      throw BudgetExceeded("it takes more than " + std::to_string(limits_.steps) + " steps");
    if (steps_ > lastAllowedStep_) throw AllowanceExceeded();
  }
  /// The same for work that cannot stop halfway: the next `spend` throws.
  void charge(uint64_t steps) { steps_ += steps; }

  /// Whether conditions have grown so much that large ones become single unknowns.
  bool isWidening() const { return logic_.isWidening(); }
  /// Whether so much is spent that loops are summarised at once,
  bool isLow() const {
    return logic_.excess() > limits_.runNodes || steps_ > limits_.runSteps || isAskedToStop();
  }
  /// and whether calls are too.
  bool isSpent() const {
    return logic_.excess() > 2 * limits_.runNodes ||
           steps_ > limits_.runSteps + (limits_.runSteps / 8) || isAskedToStop();
  }

  /// From here on, more nodes of conditions or more steps than these throw AllowanceExceeded.
  void allow(size_t nodes, uint64_t steps) {
    lastAllowedStep_ = steps_ + steps;
    logic_.allow(std::max<size_t>(nodes, 1));
  }
  bool isOnAllowance() const { return lastAllowedStep_ != kNoAllowance; }
  void liftAllowance() {
    if (std::exchange(lastAllowedStep_, kNoAllowance) != kNoAllowance) logic_.allow(0);
  }

 private:
  static constexpr uint64_t kNoAllowance = ~uint64_t{0};
  /// Runs that stay exact do one or two operations on conditions for each step; others do dozens.
  static constexpr uint64_t kNodeWorkPerStep = 4;

  Logic& logic_;
  const Limits& limits_;
  uint64_t factor_;
  uint64_t steps_ = 0;
  uint64_t lastAllowedStep_ = kNoAllowance;
};

}  // namespace vramscope
