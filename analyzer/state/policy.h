#pragma once

// The ways to run an entry. They differ in their Inputs and in the choices here.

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
};

/// Inputs are unknown: finds events, formulas, phases, locks and faults.
inline constexpr Policy kSurvey{
    .exploresFailures = true, .keepsEvidence = true, .countsTurns = false, .repeatsInputs = true};

/// Inputs are unknown but small, and calls succeed: finds the phases that the survey leaves open.
inline constexpr Policy kSteady{
    .exploresFailures = false, .keepsEvidence = false, .countsTurns = false, .repeatsInputs = true};

/// The scenario applies and calls succeed: finds bytes, counts and peaks.
inline constexpr Policy kCount{
    .exploresFailures = false, .keepsEvidence = false, .countsTurns = true, .repeatsInputs = false};

}  // namespace vramscope
