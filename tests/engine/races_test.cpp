#include "analyzer/state/races.h"

#include <gtest/gtest.h>

#include "analyzer/symbolic/terms.h"

namespace vramscope::test {
namespace {

class Threads : public testing::Test {
 protected:
  std::optional<Races::Hull> read(Wide value) {
    return races.read(cell, Cond::of(true), 1, terms.constant(value, kLong), assumed);
  }
  void write(Wide before, Wide value) {
    races.write(cell, Cond::of(true), terms.constant(before, kLong), terms.constant(value, kLong),
                Races::Write::Store);
  }

  Terms terms;
  Value cell = terms.address(1);
  Races races;
  Races::Reads assumed;
};

TEST_F(Threads, AReadBeforeTheJoinMayGiveTheOldValueOrTheNew) {
  races.begin(1, 10);
  write(3, 9);
  races.end();
  const Races::Hull hull = read(9).value_or(Races::Hull());
  EXPECT_TRUE(hull.low == 3 && hull.high == 9);
  races.join(1);
  EXPECT_FALSE(read(9).has_value());
}

TEST_F(Threads, AWriteAfterTheStartCallsForAnotherRun) {
  races.begin(1, 10);
  EXPECT_FALSE(read(3).has_value());
  races.end();
  EXPECT_FALSE(races.addTo(assumed));
  write(3, 9);
  EXPECT_TRUE(races.addTo(assumed));
  EXPECT_TRUE(assumed.lookup(1).includes({3, 9}));
}

TEST_F(Threads, AWaitComesAfterWhatWasDoneBeforeItsSignal) {
  races.begin(1, 10);
  write(3, 9);
  races.signal(terms.address(2));
  races.end();
  races.await(terms.address(2));
  EXPECT_FALSE(read(9).has_value());
}

}  // namespace
}  // namespace vramscope::test
