// Decision diagrams against truth tables.

#include "analyzer/symbolic/diagrams.h"

#include <gmock/gmock.h>

#include <cstdint>
#include <random>

#include "tests/symbolic/seed.h"

namespace vramscope::test {
namespace {

constexpr uint32_t kVariables = 6;
/// Bit r is the function's value in row r, where variable v has the value of bit v - 1 of r.
using Table = uint64_t;

class Tables : public testing::Test {
 protected:
  Edge build(Table table, uint32_t variable = kVariables) {
    if (variable == 0) return (table & 1U) != 0 ? kTrueEdge : kFalseEdge;
    const Edge low = build(table, variable - 1);
    return diagrams.make(variable, low, build(table >> (1U << (variable - 1)), variable - 1));
  }

  Table tableOf(Edge root) const {
    Table table = 0;
    for (uint32_t row = 0; row < 1U << kVariables; ++row) {
      Edge edge = root;
      for (uint32_t variable = kVariables; variable > 0; --variable)
        edge = diagrams.branch(edge, variable, (row >> (variable - 1) & 1U) != 0);
      if (edge == kTrueEdge) table |= Table{1} << row;
    }
    return table;
  }

  /// From dense to sparse, so that some pairs exclude each other.
  Table anyTable() {
    Table table = random();
    for (uint64_t thinnings = random() % 5; thinnings > 0; --thinnings) table &= random();
    return table;
  }

  Diagrams diagrams;
  std::mt19937_64 random{seed()};
};

TEST_F(Tables, OperationsGiveTheOneDiagramOfTheirResult) {
  for (int round = 0; round < 2000; ++round) {
    const Table a = anyTable();
    const Table b = anyTable();
    SCOPED_TRACE(testing::Message() << a << ", " << b);
    const Edge left = build(a);
    const Edge right = build(b);
    ASSERT_EQ(tableOf(left), a);
    ASSERT_EQ(left ^ 1U, build(~a));
    ASSERT_EQ(diagrams.conjoin(left, right), build(a & b));
    ASSERT_EQ(diagrams.disjoin(left, right), build(a | b));
    ASSERT_EQ(diagrams.excludes(left, right), (a & b) == 0);
    ASSERT_EQ(tableOf(diagrams.given(left, right)) & b, a & b);
  }
}

TEST_F(Tables, GivenDropsWhatTheCareSetDecides) {
  const Edge first = diagrams.make(1, kFalseEdge, kTrueEdge);
  const Edge second = diagrams.make(2, kFalseEdge, kTrueEdge);
  const Edge both = diagrams.conjoin(first, second);
  EXPECT_EQ(diagrams.given(both, first), second);
  EXPECT_EQ(diagrams.given(both, second ^ 1U), kFalseEdge);
  EXPECT_THAT(diagrams.variablesOf(both, 10), testing::UnorderedElementsAre(1, 2));
}

TEST_F(Tables, AnAllowanceStopsGrowthAndLeavesTheDiagramsSound) {
  constexpr Table kLarge = 0x9E3779B97F4A7C15;
  diagrams.allow(3);
  EXPECT_THROW(build(kLarge), AllowanceExceeded);
  diagrams.allow(0);
  EXPECT_EQ(tableOf(build(kLarge)), kLarge);
}

}  // namespace
}  // namespace vramscope::test
