#pragma once

// Whether something in the head happens for inputs for which its twin in the base did not.

#include <array>
#include <map>
#include <string>
#include <vector>

#include "analyzer/map.h"
#include "analyzer/symbolic/diagrams.h"

namespace vramscope::gate {

/// Holds the conditions of both sides over one set of tests. Two terms are one when they name the
/// same inputs, or when only one side has each and they have the same shape.
class InputSets {
 public:
  /// A set of inputs for each Occasion.
  using Inputs = std::array<Edge, kOccasions>;

  /// What a pair has gained and lost. Both are empty unless both sides have a diagram.
  struct Shift {
    Inputs gained{};
    Inputs lost{};
  };

  /// With `resized`, a test for zero that is gone is taken to have been one of the size.
  Shift compare(const Frequency& before, const Frequency& after, bool resized = false);
  /// The inputs for which something of the base happens.
  Inputs of(const Frequency& frequency) { return build(frequency, {}); }
  /// Takes what the two have in common out of both.
  void cancel(Inputs& gained, Inputs& lost);
  /// Whether any values of the terms are in the set.
  bool possible(Edge inputs);

 private:
  using Aliases = std::map<std::string, std::string>;
  enum class Relation : uint8_t { Itself, Below, Equals };

  Inputs build(const Frequency& frequency, const Aliases& aliases);
  Edge variableOf(const std::string& term, const Criterion& test);
  /// What the order of numbers says about the tests of one term.
  Edge axiomsOf(const std::string& term);

  Diagrams diagrams_;
  std::map<std::string, std::map<std::pair<Relation, int64_t>, uint32_t>> variables_;
  std::vector<std::string> termOf_{""};
};

/// For conditions too large to have a diagram: whether a test of the base is gone.
bool losesTest(const Frequency& before, const Frequency& after);

/// Whether the loops around something turn more often for some inputs, by another formula.
bool turnsMore(const Frequency& before, const Frequency& after);

}  // namespace vramscope::gate
