#pragma once

// The two ways to run an entry. They differ in their Inputs and in the figures here.

#include <cstdint>

namespace vramscope {

struct Policy {
  /// CUDA calls may fail, one on each path.
  bool exploresFailures;
  /// What only rules read is recorded too: uses of memory, its release by the host, ways out.
  bool keepsEvidence;
  /// Each turn of a loop with CUDA calls is run while that is cheap. Otherwise the first few are.
  bool countsTurns;
  /// A third call, with other inputs, follows the repeated one.
  bool variesInputs;
  uint64_t loopSteps;  ///< What one loop may take before it is summarised.
  uint64_t hostSteps;  ///< What a call or loop without CUDA may take before it is given up.
  unsigned recursion;  ///< Activations of one function, when the inputs decide them.
};

/// Inputs are unknown: finds events, formulas, phases, locks and faults.
inline constexpr Policy kSurvey{.exploresFailures = true,
                                .keepsEvidence = true,
                                .countsTurns = false,
                                .variesInputs = true,
                                .loopSteps = 60'000,
                                .hostSteps = 150'000,
                                .recursion = 24};

/// The scenario applies and calls succeed: finds bytes, counts and peaks.
inline constexpr Policy kCount{.exploresFailures = false,
                               .keepsEvidence = false,
                               .countsTurns = true,
                               .variesInputs = false,
                               .loopSteps = 1'000'000,
                               .hostSteps = 1'500'000,
                               .recursion = 200};

}  // namespace vramscope
