// Interning, names, choices and what comparisons know of each other.

#include "analyzer/symbolic/terms.h"

#include <gmock/gmock.h>

#include <vector>

#include "analyzer/symbolic/growth.h"

namespace vramscope::test {
namespace {

using ir::Operator;

class Symbols : public testing::Test {
 protected:
  Cond below(Value term, Wide limit) { return terms.less(term, terms.size(limit)); }

  Terms terms;
  const Value x = terms.symbol({.name = "x", .source = Source::Parameter}, kSize);
  const Value y = terms.symbol({.name = "y", .source = Source::Parameter}, kSize);
};

TEST_F(Symbols, EqualTermsAreOnePointerHoweverManyThereAre) {
  std::vector<Value> made;
  for (int i = 0; i < 5000; ++i) made.push_back(terms.add(x, terms.size(i)));
  for (int i = 0; i < 5000; ++i) ASSERT_EQ(terms.add(x, terms.size(i)), made[i]);
  EXPECT_EQ(llvm::DenseSet<Value>(made.begin(), made.end()).size(), made.size());
}

TEST_F(Symbols, TypesAndSymbolsKeepTermsApart) {
  EXPECT_NE(terms.constant(1, kInt), terms.constant(1, kLong));
  EXPECT_NE(terms.constant(-1, kLong), terms.constant(-1, kSize));
  EXPECT_NE(terms.symbol({.name = "x", .source = Source::Parameter}, kSize), x);
  EXPECT_EQ(terms.apply("f", {x, y}, kSize), terms.apply("f", {x, y}, kSize));
  EXPECT_NE(terms.apply("f", {x, y}, kSize), terms.apply("f", {y, x}, kSize));
  EXPECT_NE(terms.apply("f", {x, y}, kSize), terms.apply("g", {x, y}, kSize));
}

TEST_F(Symbols, ANameChangesTheFaceAndNotTheMeaning) {
  const Value sum = terms.add(x, y);
  const Value total = terms.named({.text = "total", .site = 1}, sum);
  EXPECT_EQ(terms.nameOf(total).text, "total");
  EXPECT_EQ(total->bare, sum);
  EXPECT_EQ(terms.multiply(total, x)->a, total);
  EXPECT_EQ(terms.multiply(total, x)->bare, terms.multiply(sum, x));
  EXPECT_TRUE(terms.equal(total, sum).isTrue());
}

TEST_F(Symbols, AChoiceHasOneForm) {
  const Cond small = below(x, 10);
  const Cond tiny = below(y, 10);
  EXPECT_EQ(terms.choice(small, x, y), terms.choice(~small, y, x));
  EXPECT_EQ(terms.choice(small, x, x), x);
  EXPECT_EQ(terms.choice(small, terms.choice(tiny, x, y), y), terms.choice(small & tiny, x, y));
  EXPECT_TRUE(terms.truth(terms.boolean(small)) == small);
}

TEST_F(Symbols, ResolveDecidesTheTopAndSimplifyAnyDepth) {
  const Cond small = below(x, 10);
  const Value either = terms.choice(small, x, y);
  const Value product = terms.multiply(either, x);
  EXPECT_EQ(terms.resolve(either, ~small), y);
  EXPECT_EQ(terms.resolve(product, ~small), product);
  EXPECT_EQ(terms.simplify(product, ~small), terms.multiply(y, x));
}

TEST_F(Symbols, ThresholdsOfOneTermConstrainEachOther) {
  const Cond seven = terms.equal(x, terms.size(7));
  EXPECT_FALSE(terms.possible(below(x, 5) & ~below(x, 9)));
  EXPECT_FALSE(terms.possible(seven & below(x, 5)));
  EXPECT_FALSE(terms.possible(seven & terms.equal(x, terms.size(8))));
  EXPECT_TRUE(terms.possible(seven & below(x, 9) & ~below(x, 5)));
  EXPECT_TRUE(terms.possible(below(x, 5) & ~below(y, 9)));
}

TEST_F(Symbols, OneComparisonSpeltInManyWaysIsOneCondition) {
  EXPECT_TRUE(terms.compare(Operator::LessEqual, x, terms.size(9)) == below(x, 10));
  EXPECT_TRUE(terms.compare(Operator::Greater, terms.size(10), x) == below(x, 10));
  EXPECT_TRUE(terms.compare(Operator::Greater, x, terms.size(0)) == terms.truth(x));
  EXPECT_TRUE(terms.equal(x, y) == terms.equal(y, x));
}

TEST_F(Symbols, GrowthIsKnownOnlyWithoutWrapping) {
  const Cond shrinks = terms.less(terms.multiply(x, terms.size(2)), x);
  EXPECT_TRUE(terms.possible(shrinks));
  EXPECT_TRUE(shrinks.excludes(withoutWrapping(terms, shrinks)));
  const Cond falls = terms.less(terms.subtract(x, terms.size(2)), x);
  EXPECT_FALSE(falls.excludes(withoutWrapping(terms, falls)));
}

TEST_F(Symbols, SymbolsAreFoundThroughConditionsAndDerivations) {
  const Value derived = terms.symbol({.name = "d", .source = Source::Derived, .from = {y}}, kSize);
  Terms::SymbolSet found;
  terms.collectSymbols(terms.choice(below(x, 10), derived, terms.size(1)), found);
  EXPECT_THAT(found.getArrayRef(),
              testing::UnorderedElementsAre(x->value, y->value, derived->value));
}

}  // namespace
}  // namespace vramscope::test
