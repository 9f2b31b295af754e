#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "tests/symbolic/assignment.h"

namespace vramscope::test {

/// An expression as a term, as text, and as its native value under each assignment.
struct Sample {
  Value term = nullptr;
  std::string text;
  std::vector<Wide> values;
};

/// Random expressions over a few symbols. Each is defined under every assignment. They reuse their
/// parts, since most simplifications need the same operand twice.
class RandomTerms {
 public:
  explicit RandomTerms(uint64_t seed);

  Sample number() { return number(anyType(), 3); }
  /// Of type bool.
  Sample condition() { return condition(2); }

  Terms terms;
  std::vector<Assignment> assignments;

 private:
  size_t below(size_t limit) { return random_() % limit; }
  Scalar anyType() { return types_[below(types_.size())]; }
  Wide anyValue(Scalar type);
  void addSymbol(const std::string& name, Scalar type);

  Sample number(Scalar type, int depth);
  Sample condition(int depth);
  Sample constant(Wide value, Scalar type);
  Sample cast(Sample sample, Scalar type);
  /// `a` itself where the result would be undefined.
  Sample binary(ir::Operator op, const Sample& a, const Sample& b);
  Sample choice(const Sample& when, const Sample& a, const Sample& b);

  std::mt19937_64 random_;
  std::vector<Scalar> types_;
  std::vector<Sample> parts_;
  uint64_t names_ = 0;
};

}  // namespace vramscope::test
