#pragma once

#include <string>
#include <vector>

#include "rules/gate/comparison.h"

namespace vramscope::gate {

/// The `allow` comments that a change brings or rewords. An older one covers what it was written
/// for, which the base has too, and nothing that comes later.
class NewComments {
 public:
  explicit NewComments(const Comparison& comparison);

  bool empty() const { return comments_.empty(); }
  /// The reason of one on the path of an event of the head; empty when there is none.
  std::string reasonFor(const Event& event) const;
  /// Whether one accepts an allocation at this line.
  bool cover(const Location& at) const;

 private:
  std::vector<Acceptance> comments_;
};

}  // namespace vramscope::gate
