#include "tests/symbolic/random_terms.h"

#include <algorithm>
#include <utility>

namespace vramscope::test {
namespace {

constexpr size_t kAssignments = 12;
constexpr size_t kLongestPart = 120;

}  // namespace

RandomTerms::RandomTerms(uint64_t seed)
    : assignments(kAssignments, Assignment(terms)), random_(seed) {
  for (size_t count = 1 + below(3); count > 0; --count)
    types_.push_back(kIntegers[below(kIntegers.size())]);
  for (const char* name : {"x", "y", "z"}) addSymbol(name, anyType());
}

Wide RandomTerms::anyValue(Scalar type) {
  if (below(2) == 0) return below(9);
  if (below(4) == 0) return nativeCast(random_(), type);
  const std::vector<Wide> edges = edgeValues(type);
  return edges[below(edges.size())];
}

void RandomTerms::addSymbol(const std::string& name, Scalar type) {
  Wide low = type.min();
  Wide high = type.max();
  if (below(2) == 0) {
    const auto [least, most] = std::minmax({anyValue(type), anyValue(type)});
    if (least != most) {
      low = least;
      high = most;
    }
  }
  Sample sample{terms.symbol({.name = name, .source = Source::Parameter}, type, low, high),
                name + "[" + toString(low) + ".." + toString(high) + "]"};
  for (Assignment& assignment : assignments) {
    sample.values.push_back(std::clamp(anyValue(type), low, high));
    assignment.set(sample.term, sample.values.back());
  }
  parts_.push_back(std::move(sample));
}

Sample RandomTerms::number(Scalar type, int depth) {
  if (depth == 0 || below(8) == 0) {
    if (below(4) == 0) return constant(anyValue(type), type);
    return cast(parts_[below(parts_.size())], type);
  }
  Sample made = number(type, depth - 1);
  const ir::Operator op = kArithmetic[below(below(3) == 0 ? 3 : kArithmetic.size())];
  switch (below(9)) {
    case 0: made = cast(cast(made, kIntegers[below(kIntegers.size())]), type); break;
    case 1: made = cast(condition(depth - 1), type); break;
    case 2: {
      const Sample when = condition(depth - 1);
      made = choice(when, made, number(type, depth - 1));
      break;
    }
    case 3: {  // The smaller or the greater of two.
      const Sample other = number(type, depth - 1);
      made = choice(binary(kComparisons[below(4)], made, other), made, other);
      break;
    }
    case 4:
      made.term = terms.named({.text = "step", .site = ++names_}, made.term);
      made.text = "named(" + made.text + ")";
      break;
    case 5:
    case 6: made = binary(op, made, constant(anyValue(type), type)); break;
    default: made = binary(op, made, number(type, depth - 1));
  }
  if (made.text.size() <= kLongestPart) parts_.push_back(made);
  return made;
}

Sample RandomTerms::condition(int depth) {
  const Scalar type = anyType();
  const Sample a = number(type, depth);
  if (below(8) == 0) return cast(a, kBool);
  if (depth > 0 && below(6) == 0) {
    const Sample first = condition(depth - 1);
    return choice(first, cast(a, kBool), condition(depth - 1));
  }
  const Sample b = below(2) == 0 ? number(type, depth)
                                 : constant(a.values[below(kAssignments)] + below(3) - 1, type);
  const ir::Operator op = kComparisons[below(kComparisons.size())];
  return below(2) == 0 ? binary(op, a, b) : binary(op, b, a);
}

Sample RandomTerms::constant(Wide value, Scalar type) {
  value = nativeCast(value, type);
  return {terms.constant(value, type), toString(value), std::vector<Wide>(kAssignments, value)};
}

Sample RandomTerms::cast(Sample sample, Scalar type) {
  if (sample.term->type == type) return sample;
  sample.term = terms.cast(sample.term, type);
  sample.text = type.name() + "(" + sample.text + ")";
  for (Wide& value : sample.values) value = nativeCast(value, type);
  return sample;
}

Sample RandomTerms::binary(ir::Operator op, const Sample& a, const Sample& b) {
  const Scalar type = a.term->type;
  Sample made{nullptr, "(" + a.text + spelling(op) + b.text + ")"};
  for (size_t i = 0; i < kAssignments; ++i) {
    const Native value = nativeBinary(op, a.values[i], b.values[i], type);
    if (!value) return a;
    made.values.push_back(*value);
  }
  made.term = std::ranges::count(kComparisons, op) != 0 ? terms.comparison(op, a.term, b.term)
                                                        : terms.binary(op, a.term, b.term, type);
  return made;
}

Sample RandomTerms::choice(const Sample& when, const Sample& a, const Sample& b) {
  Sample made{terms.choice(terms.truth(when.term), a.term, b.term),
              "(" + when.text + " ? " + a.text + " : " + b.text + ")"};
  for (size_t i = 0; i < kAssignments; ++i)
    made.values.push_back((when.values[i] != 0 ? a : b).values[i]);
  return made;
}

}  // namespace vramscope::test
