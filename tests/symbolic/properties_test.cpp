// What holds of every term and condition, tried on random ones.

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>

#include "tests/symbolic/random_terms.h"
#include "tests/symbolic/seed.h"

namespace vramscope::test {
namespace {

constexpr uint64_t kRounds = 150;
constexpr int kSamplesInRound = 12;

/// Tries a property until it fails. Samples share their Terms, so that its caches are in play.
void forAll(const std::function<void(RandomTerms&)>& property) {
  for (uint64_t round = 0; round < kRounds; ++round) {
    SCOPED_TRACE("VRAMSCOPE_SEED=" + std::to_string(seed()));
    RandomTerms random(seed() * kRounds + round);
    for (int i = 0; i < kSamplesInRound; ++i) {
      property(random);
      if (testing::Test::HasFailure()) return;
    }
  }
}

/// `term` has the sample's value under each assignment in which `care` holds.
testing::AssertionResult agrees(RandomTerms& random, Value term, const Sample& sample,
                                Cond care = Cond::of(true)) {
  for (size_t i = 0; i < sample.values.size(); ++i) {
    if (!random.assignments[i].holds(care)) continue;
    for (const Value face : {term, term->bare})
      if (const Native value = random.assignments[i].valueOf(face); value != sample.values[i])
        return testing::AssertionFailure() << sample.term->type.name() << " " << sample.text
                                           << " is " << toString(sample.values[i]) << ", not "
                                           << (value ? toString(*value) : "undefined");
  }
  return testing::AssertionSuccess();
}

TEST(AnyTerm, HasItsNativeValueAsWrittenAndSimplified) {
  forAll([](RandomTerms& random) {
    const Sample sample = random.number();
    ASSERT_TRUE(agrees(random, sample.term, sample));
    ASSERT_EQ(sample.term->bare->bare, sample.term->bare);
  });
}

TEST(AnyTerm, LiesWithinItsBounds) {
  forAll([](RandomTerms& random) {
    const Sample sample = random.number();
    for (const Wide value : sample.values)
      ASSERT_TRUE(sample.term->low <= value && value <= sample.term->high)
          << sample.text << " is " << toString(value) << ", outside " << toString(sample.term->low)
          << ".." << toString(sample.term->high);
  });
}

TEST(AnyTerm, KeepsItsValueWithoutWidening) {
  forAll([](RandomTerms& random) {
    const Sample sample = random.number();
    ASSERT_TRUE(agrees(random, withoutWidening(sample.term), sample));
  });
}

TEST(AnyTerm, KeepsItsValueWhenResolvedOrSimplified) {
  forAll([](RandomTerms& random) {
    const Cond care = random.terms.truth(random.condition().term);
    const Sample sample = random.number();
    for (const Cond side : {care, ~care}) {
      if (side.isFalse()) continue;
      ASSERT_TRUE(agrees(random, random.terms.resolve(sample.term, side), sample, side));
      ASSERT_TRUE(agrees(random, random.terms.simplify(sample.term, side), sample, side));
    }
  });
}

TEST(AnyTerm, HasCasesThatPartitionTheCareSet) {
  forAll([](RandomTerms& random) {
    const Cond care = random.terms.truth(random.condition().term);
    const Sample sample = random.number();
    Cond covered;
    for (const Case& one : random.terms.cases(sample.term, care)) {
      ASSERT_NE(one.value->form, Form::Choice);
      ASSERT_TRUE(one.when.excludes(covered));
      ASSERT_TRUE(agrees(random, one.value, sample, one.when));
      covered |= one.when;
    }
    ASSERT_TRUE(covered == care) << sample.text;
  });
}

TEST(AnyWrites, LeaveTheValueOfTheLastThatApplies) {
  forAll([](RandomTerms& random) {
    Sample last = random.number();
    const Scalar type = last.term->type;
    std::vector<Case> writes = {{Cond::of(true), last.term}};
    for (int count = 0; count < 3; ++count) {
      const Sample when = random.condition();
      const Sample value = random.number();
      writes.push_back({random.terms.truth(when.term), random.terms.cast(value.term, type)});
      last.text += "; if " + when.text + " " + value.text;
      for (size_t i = 0; i < last.values.size(); ++i)
        if (when.values[i] != 0) last.values[i] = nativeCast(value.values[i], type);
    }
    const Cond care = random.terms.truth(random.condition().term);
    ASSERT_TRUE(agrees(random, random.terms.latest(writes, care), last, care));
  });
}

TEST(AnyCondition, HoldsJustWhenItDoesNatively) {
  forAll([](RandomTerms& random) {
    const Sample sample = random.condition();
    ASSERT_TRUE(agrees(random, sample.term, sample));
    const Cond truth = random.terms.truth(sample.term);
    for (size_t i = 0; i < sample.values.size(); ++i)
      ASSERT_EQ(random.assignments[i].holds(truth), sample.values[i] != 0) << sample.text;
  });
}

TEST(AnyCondition, HasTrueAxiomsAndIsPossibleWhenItHappens) {
  forAll([](RandomTerms& random) {
    const Sample first = random.condition();
    const Sample second = random.condition();
    const Cond both = random.terms.truth(first.term) & random.terms.truth(second.term);
    for (Assignment& assignment : random.assignments) {
      ASSERT_TRUE(assignment.holds(random.terms.axioms(both))) << first.text << second.text;
      ASSERT_TRUE(random.terms.possible(assignment.holds(both) ? both : ~both));
    }
  });
}

}  // namespace
}  // namespace vramscope::test
