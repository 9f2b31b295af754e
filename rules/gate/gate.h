#pragma once

// The comparison of two maps. docs/gate.md says what fails and what passes.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/map.h"
#include "rules/gate/policy.h"
#include "rules/plan/times.h"

namespace vramscope::gate {

enum class ChangeKind : uint8_t {
  Added,
  Removed,
  EnteredLock,
  LeftLock,
  PhaseChanged,
  SizeChanged,
  CountChanged,
  NewFinding,
  LockGone,
  PeakChanged,
  OverBudget,
  Slower,
  LockWeakened,
  HostWork,
};

constexpr std::string_view nameOf(ChangeKind kind) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"added", "removed", "entered-lock", "left-lock", "phase-changed", "size-changed",
       "count-changed", "new-finding", "lock-gone", "peak-changed", "over-budget", "slower",
       "lock-weakened", "host-work"});
  return kNames[static_cast<size_t>(kind)];
}

/// Inputs with which the head does more than the base.
struct Witness {
  std::vector<std::pair<std::string, Number>> inputs;
  size_t deciding = 0;  ///< So many of them, the first, make the difference.
  Occasion occasion = Occasion::FirstCall;
  uint64_t before = 0;
  uint64_t after = 0;
  bool isOfChanged = false;  ///< The numbers leave out the call paths that did not change.
};

struct Change {
  ChangeKind kind = ChangeKind::Added;
  bool fails = false;
  std::string message;  ///< One sentence, with names in backticks.
  /// The line to show it at: the new call when an old function is called once more, else the
  /// user's own line. Its file is empty for a change of the whole map.
  Frame site;
  std::optional<Event> event;   ///< As it is now; as it was, if it was removed.
  std::optional<Event> before;  ///< What `event` was matched with.
  std::optional<Finding> finding;
  std::optional<Witness> witness;
  std::string lock;      ///< The guarded lock concerned, if any.
  std::string accepted;  ///< The reason of the `allow` comment that keeps it from failing.
};

/// Something that keeps the gate from passing the change, without proving it wrong.
struct Doubt {
  Location at;
  std::string message;
};

enum class Outcome : uint8_t { Passed, Failed, Undecided };

constexpr std::string_view nameOf(Outcome outcome) {
  constexpr auto kNames = std::to_array<std::string_view>({"passed", "failed", "undecided"});
  return kNames[static_cast<size_t>(outcome)];
}

struct Verdict {
  /// Undecided when a side does not parse; else Failed when a change fails; else Undecided when
  /// there is a doubt.
  Outcome outcome = Outcome::Passed;
  std::vector<Change> changes;  ///< Those that fail come first.
  std::vector<Doubt> doubts;
  std::vector<std::string> notes;
  std::vector<std::string> locks;  ///< As in the policy.
  size_t unchanged = 0;            ///< Allocations and pinnings that are as they were.
  Peak peakBefore;
  Peak peakAfter;
  /// Before and after; empty when the two maps have different inputs.
  std::optional<std::array<plan::TimeSpent, 2>> times;
  std::string unit;
};

Verdict compare(const Map& base, const Map& head, const Policy& policy);

}  // namespace vramscope::gate
