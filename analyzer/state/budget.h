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
  /// Counts one step. Throws BudgetExceeded after the last.
  void spend() {
    if (++steps_ > limits::kSteps)
      throw BudgetExceeded("it takes more than " + std::to_string(limits::kSteps) + " steps");
  }

  /// From here on, making more than `nodes` nodes of conditions throws AllowanceExceeded.
  void allow(size_t nodes) {
    onAllowance_ = true;
    logic_.allow(nodes);
  }
  bool isOnAllowance() const { return onAllowance_; }
  void liftAllowance() {
    if (std::exchange(onAllowance_, false)) logic_.allow(0);
  }

 private:
  Logic& logic_;
  uint64_t steps_ = 0;
  bool onAllowance_ = false;
};

}  // namespace vramscope
