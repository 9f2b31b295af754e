#pragma once

#include <utility>

#include "analyzer/limits.h"
#include "analyzer/symbolic/logic.h"

namespace vramscope {

/// The work that a run has done, and what the code being tried may still do.
class Budget {
 public:
  explicit Budget(Logic& logic) : logic_(logic) {}

  uint64_t steps() const { return steps_; }
  /// Throws BudgetExceeded after the last step.
  void spend(uint64_t steps = 1) {
    steps_ += steps;
    logic_.credit(steps * limits::kDiagramWorkPerStep);
    if (steps_ > limits::kSteps)
      throw BudgetExceeded("it takes more than " + std::to_string(limits::kSteps) + " steps");
    if (steps_ > lastAllowedStep_) throw AllowanceExceeded();
  }

  /// The same for work that cannot stop halfway: the next `spend` throws.
  void charge(uint64_t steps) { steps_ += steps; }

  /// Whether conditions have grown so much that precision must give way.
  bool isStrained() const { return logic_.isStrained(); }
  /// Whether so much is spent that loops must do without a fixpoint.
  bool isHurried() const { return logic_.strain() > patientNodes_ || steps_ > patientSteps_; }
  /// Allows the run only a small share, since it is one of many.
  void economize() {
    logic_.economizeFrom(limits::kEasyNodesOfMany);
    patientNodes_ = limits::kPatientNodesOfMany;
    patientSteps_ = limits::kPatientStepsOfMany;
  }

  bool isEconomizing() const { return patientSteps_ != limits::kPatientSteps; }

  /// From here on, more nodes of conditions or more steps than these throw AllowanceExceeded.
  void allow(size_t nodes, uint64_t steps) {
    lastAllowedStep_ = steps_ + steps;
    logic_.allow(nodes);
  }
  bool isOnAllowance() const { return lastAllowedStep_ != kNoAllowance; }
  void liftAllowance() {
    if (std::exchange(lastAllowedStep_, kNoAllowance) != kNoAllowance) logic_.allow(0);
  }

 private:
  static constexpr uint64_t kNoAllowance = ~uint64_t{0};

  Logic& logic_;
  uint64_t steps_ = 0;
  size_t patientNodes_ = limits::kPatientNodes;
  uint64_t patientSteps_ = limits::kPatientSteps;
  uint64_t lastAllowedStep_ = kNoAllowance;
};

}  // namespace vramscope
