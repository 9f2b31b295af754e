#pragma once

// Small maps and traces, built by hand.

#include <string>
#include <vector>

#include "harness/comparison.h"

namespace vramscope::test {

/// Lines of one file, outermost first.
using Lines = std::vector<unsigned>;

class Experiment {
 public:
  Experiment();

  /// A per-call event that happens once in each call of the entry. The reference lasts until the
  /// next prediction.
  Event& predict(const std::string& id, const Lines& path, uint64_t bytes, Op op = Op::Alloc);
  harness::Call& record(const Lines& stack, uint64_t bytes, Op op = Op::Alloc);

  harness::Comparison compare() const { return harness::compare(map, trace); }
  /// "id: result" for each allocation, copy and sync, with "?" for a call that has no event.
  std::vector<std::string> results() const;

  Map map;
  harness::Trace trace;
};

}  // namespace vramscope::test
