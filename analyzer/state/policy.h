#pragma once

// The ways to run an entry. They differ in their Inputs and in the figures here.

#include <cstdint>

namespace vramscope {

struct Policy {
  /// CUDA calls may fail, one on each path.
  bool exploresFailures;
  /// What only rules read is recorded too: uses of memory, its release by the host, ways out.
  bool keepsEvidence;
  /// Each turn of a loop with CUDA calls is run while that is cheap. Otherwise the first few are.
  bool countsTurns;
  /// Later calls have the inputs of the first. Otherwise each has its own.
  bool repeatsInputs;
  uint64_t loopSteps;  ///< What one loop may take before it is summarised.
  uint64_t hostSteps;  ///< What a call or loop without CUDA may take before it is given up.
  unsigned recursion;  ///< Activations of one function, when the inputs decide them.
};

/// Inputs are unknown: finds events, formulas, phases, locks and faults.
inline constexpr Policy kSurvey{.exploresFailures = true,
                                .keepsEvidence = true,
                                .countsTurns = false,
                                .repeatsInputs = true,
                                .loopSteps = 60'000,
                                .hostSteps = 150'000,
                                .recursion = 24};

/// Inputs are unknown but small, and calls succeed: finds the phases that the survey leaves open.
inline constexpr Policy kSteady{.exploresFailures = false,
                                .keepsEvidence = false,
                                .countsTurns = false,
                                .repeatsInputs = true,
                                .loopSteps = kSurvey.loopSteps,
                                .hostSteps = kSurvey.hostSteps,
                                .recursion = kSurvey.recursion};

/// The scenario applies and calls succeed: finds bytes, counts and peaks.
inline constexpr Policy kCount{.exploresFailures = false,
                               .keepsEvidence = false,
                               .countsTurns = true,
                               .repeatsInputs = false,
                               .loopSteps = 1'000'000,
                               .hostSteps = 1'500'000,
                               .recursion = 200};

}  // namespace vramscope
