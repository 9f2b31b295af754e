// Arithmetic, conversions and comparisons against native C++, at every width and signedness.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "tests/symbolic/assignment.h"

namespace vramscope::test {
namespace {

using ir::Operator;

class Arithmetic : public testing::Test {
 protected:
  Value symbol(Scalar type) { return terms.symbol({.name = "x"}, type); }

  /// A value in three forms: known, unknown, and unknown but closely bounded.
  std::vector<Value> formsOf(Wide value, Scalar type) {
    const Value unknown = symbol(type);
    const Value near = terms.symbol({.name = "near"}, type, std::max(value - 1, type.min()),
                                    std::min(value + 1, type.max()));
    assignment.set(unknown, value);
    assignment.set(near, value);
    return {terms.constant(value, type), unknown, near};
  }

  bool gives(Value term, Wide value) {
    return assignment.valueOf(term) == value && term->low <= value && value <= term->high;
  }

  /// Calls `check(left, right, a, b)` for each form of each pair of edge values.
  template <class Check>
  void forEdgePairs(Scalar type, Check check) {
    for (const Wide a : edgeValues(type))
      for (const Wide b : edgeValues(type)) {
        const std::vector<Value> rights = formsOf(b, type);
        for (const Value left : formsOf(a, type))
          for (const Value right : rights)
            if (!HasFailure()) check(left, right, a, b);
      }
  }

  Terms terms;
  Assignment assignment{terms};
};

TEST_F(Arithmetic, EveryOperatorAgreesWithTheCompiler) {
  for (const Scalar type : kIntegers)
    forEdgePairs(type, [&](Value left, Value right, Wide a, Wide b) {
      for (const Operator op : kArithmetic) {
        const Native expected = nativeBinary(op, a, b, type);
        if (!expected) continue;
        const Value term = terms.binary(op, left, right, type);
        ASSERT_TRUE(gives(term, *expected) && term->type == type &&
                    (term->isConstant() || !left->isConstant() || !right->isConstant()))
            << type.name() << " " << toString(a) << spelling(op) << toString(b);
      }
    });
}

TEST_F(Arithmetic, EveryComparisonAgreesWithTheCompiler) {
  for (const Scalar type : kIntegers)
    forEdgePairs(type, [&](Value left, Value right, Wide a, Wide b) {
      for (const Operator op : kComparisons)
        ASSERT_EQ(assignment.holds(terms.compare(op, left, right)),
                  nativeBinary(op, a, b, type) == 1)
            << type.name() << " " << toString(a) << spelling(op) << toString(b);
    });
}

TEST_F(Arithmetic, EveryChainOfTwoConversionsAgreesWithTheCompiler) {
  std::vector<Scalar> targets(kIntegers.begin(), kIntegers.end());
  targets.push_back(kBool);
  for (const Scalar from : kIntegers)
    for (const Wide value : edgeValues(from))
      for (const Value operand : formsOf(value, from))
        for (const Scalar through : targets)
          for (const Scalar to : targets) {
            const Value term = terms.cast(terms.cast(operand, through), to);
            const Wide expected = nativeCast(nativeCast(value, through), to);
            ASSERT_TRUE(gives(term, expected) &&
                        assignment.holds(terms.equal(term, terms.constant(expected, to))))
                << to.name() << "(" << through.name() << "(" << toString(value) << "))";
          }
}

TEST_F(Arithmetic, FloatingPointRoundsAsItsTypeDoes) {
  const auto check = [&]<class T>(T a, T b, Scalar type) {
    const auto result = [&](Operator op) {
      return terms.binary(op, terms.real(a, type), terms.real(b, type), type)->real();
    };
    EXPECT_EQ(result(Operator::Add), a + b);
    EXPECT_EQ(result(Operator::Subtract), a - b);
    EXPECT_EQ(result(Operator::Multiply), a * b);
    EXPECT_EQ(result(Operator::Divide), a / b);
    EXPECT_EQ(terms.less(terms.real(a, type), terms.real(b, type)).isTrue(), a < b);
  };
  for (const double a : {0.1, -2.5, 16777217.0, 1e15})
    for (const double b : {0.3, 1.0, -7.0}) {
      check(a, b, kDouble);
      check(static_cast<float>(a), static_cast<float>(b), kFloat);
    }
}

TEST_F(Arithmetic, ConversionsToAndFromFloatingPointAgreeWithTheCompiler) {
  // The last lies just above a tie of floats, and on the tie once it is rounded to a double.
  for (const int64_t value : {0L, -3L, 16777217L, INT64_MAX, (1L << 60) + (1L << 36) + 1}) {
    const Value number = terms.constant(value, kLong);
    EXPECT_EQ(terms.cast(number, kDouble)->real(), static_cast<double>(value));
    EXPECT_EQ(terms.cast(number, kFloat)->real(), static_cast<float>(value)) << value;
  }
  for (const double value : {0.0, 0.99, -0.99, 2.5, -2.5, 1e18}) {
    const Value number = terms.real(value, kDouble);
    EXPECT_EQ(terms.cast(number, kLong), terms.constant(static_cast<int64_t>(value), kLong));
    EXPECT_EQ(terms.cast(number, kBool), terms.constant(value != 0 ? 1 : 0, kBool));
  }
}

TEST_F(Arithmetic, WhatCxxLeavesUndefinedIsUndefined) {
  EXPECT_TRUE(
      terms.binary(Operator::Divide, symbol(kSize), terms.size(0), kSize)->is(Form::Undefined));
  EXPECT_TRUE(
      terms.binary(Operator::Remainder, terms.size(1), terms.size(0), kSize)->is(Form::Undefined));
  EXPECT_TRUE(terms.cast(terms.real(1e30, kDouble), kSize)->is(Form::Undefined));
}

TEST_F(Arithmetic, LawsCancelAndCombine) {
  const Value x = symbol(kSize);
  const Value y = symbol(kSize);
  EXPECT_EQ(terms.subtract(terms.add(x, y), y), x);
  EXPECT_EQ(terms.subtract(x, terms.subtract(x, y)), y);
  EXPECT_EQ(terms.subtract(x, x), terms.size(0));
  EXPECT_EQ(terms.subtract(terms.add(x, terms.size(32)), terms.size(1)),
            terms.add(terms.size(31), x));
  EXPECT_EQ(terms.multiply(terms.multiply(x, terms.size(4)), terms.size(8)),
            terms.multiply(x, terms.size(32)));
  // The product may have wrapped.
  EXPECT_NE(terms.binary(Operator::Divide, terms.multiply(x, terms.size(4)), terms.size(4), kSize),
            x);
}

TEST_F(Arithmetic, AMultipleSurvivesSumsAndShifts) {
  const Value x = terms.symbol({.name = "x"}, kSize, 0, 1000);
  const Value twelves = terms.multiply(x, terms.size(12));
  EXPECT_EQ(Terms::multipleOf(twelves), 12U);
  EXPECT_EQ(Terms::multipleOf(terms.add(twelves, terms.size(8))), 4U);
  EXPECT_EQ(Terms::multipleOf(terms.binary(Operator::ShiftLeft, x, terms.size(3), kSize)), 8U);
  EXPECT_EQ(Terms::multipleOf(terms.size(0)), 0U);
}

TEST_F(Arithmetic, AMultipleDoesNotSurviveFloatingPoint) {
  const Value even = terms.multiply(symbol(kSize), terms.size(2));
  const Value scaled =
      terms.cast(terms.multiply(terms.cast(even, kDouble), terms.real(0.5, kDouble)), kSize);
  EXPECT_EQ(Terms::multipleOf(scaled), 1U);
  EXPECT_FALSE(terms.binary(Operator::BitAnd, scaled, terms.size(1), kSize)->isConstant());
}

TEST_F(Arithmetic, PointersMoveAndCompareWithinTheirObject) {
  const Value start = terms.address(1);
  const Value index = symbol(kLong);
  const Value element = terms.advance(start, index, 8);
  EXPECT_EQ(terms.advance(start, terms.size(3), 8), terms.address(1, 24));
  EXPECT_EQ(terms.distance(element, start, 8), index);
  EXPECT_EQ(terms.advance(element, index, -8), start);
  EXPECT_EQ(terms.distance(start, terms.address(2), 8), nullptr);
  EXPECT_TRUE(terms.less(start, terms.address(1, 8)).isTrue());
  EXPECT_TRUE(terms.equal(start, terms.address(2)).isFalse());
  EXPECT_TRUE(terms.truth(start).isTrue());
}

}  // namespace
}  // namespace vramscope::test
