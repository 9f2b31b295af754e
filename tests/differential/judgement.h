#pragma once

// Holds a prediction against the truth.

#include <span>
#include <string>
#include <vector>

#include "tests/differential/prediction.h"
#include "tests/differential/truth.h"

namespace vramscope::test {

enum class Grade : uint8_t { Exact, Bounded, Unbounded, Wrong };

struct Judgement {
  Grade grade = Grade::Exact;
  std::string kind;    ///< Of the gravest fault, in a few fixed words.
  std::string detail;  ///< Its figures and its place.
};

Judgement judge(const Program& program, const Prediction& prediction, const Truth& truth,
                bool judgesSites = true);

/// Runs and maps the programs as one unit, and judges each. Under `limits`, an allocation may be
/// listed with another entry, so only the peaks are judged.
std::vector<Judgement> judgeAll(std::span<const Program> programs, const std::string& limits = "");

}  // namespace vramscope::test
