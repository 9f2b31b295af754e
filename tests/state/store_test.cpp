#include <gmock/gmock.h>

#include <random>

#include "tests/state/bench.h"

namespace vramscope::test {
namespace {

class StoreTest : public testing::Test, protected Bench {
 protected:
  Value zeroed() { return store().create({.isArray = true, .fill = number(0)}); }
  Value at(Value array, int64_t index) { return terms().advance(array, 8 * index); }
};

TEST_F(StoreTest, AWriteHoldsOnItsOwnPathsOnly) {
  const Value cell = zeroed();
  const Cond big = flag("big");
  flow().when(big, [&] { store().store(cell, number(7)); });
  EXPECT_EQ(loadWhen(big, cell), number(7));
  EXPECT_EQ(loadWhen(~big, cell), number(0));
}

TEST_F(StoreTest, APointerWithTwoTargetsWritesEachOnItsPaths) {
  const Value first = zeroed();
  const Value second = zeroed();
  const Cond which = flag("which");
  store().store(terms().choice(which, first, second), number(3));
  EXPECT_EQ(loadWhen(which, first), number(3));
  EXPECT_EQ(loadWhen(which, second), number(0));
  EXPECT_EQ(loadWhen(~which, second), number(3));
}

TEST_F(StoreTest, HavocMakesOneUnknownOfEachCellInItsRange) {
  const Value array = zeroed();
  store().havoc(node(), at(array, 1), 16);
  EXPECT_EQ(load(at(array, 0)), number(0));
  EXPECT_EQ(load(at(array, 3)), number(0));
  EXPECT_TRUE(load(at(array, 1))->is(Form::Symbol));
  EXPECT_EQ(load(at(array, 1)), load(at(array, 1)));
  EXPECT_NE(load(at(array, 1)), load(at(array, 2)));
}

TEST_F(StoreTest, AReadAtAnUnknownIndexChoosesAmongTheElements) {
  const Value array = zeroed();
  store().store(at(array, 2), number(9));
  const Value index = input("i");
  const Value element = terms().advance(array, index, 8);
  const Cond hits = terms().equal(element, at(array, 2));
  EXPECT_EQ(loadWhen(hits, element), number(9));
  EXPECT_EQ(loadWhen(~hits, element), number(0));
}

/// Random stores, fills and copies under random conditions, against one plain array for each way
/// that the conditions can turn out.
TEST(StoreProperty, AgreesWithPlainMemoryOnEveryPath) {
  constexpr int kFlags = 3;
  constexpr int kCells = 6;
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    Bench bench;
    std::vector<Cond> worlds = {Cond::of(true)};
    for (int i = 0; i < kFlags; ++i) {
      const Cond flag = bench.flag("flag");
      for (const Cond world : std::exchange(worlds, {}))
        worlds.insert(worlds.end(), {world & flag, world & ~flag});
    }
    std::vector<std::array<int, kCells>> plain(worlds.size());
    const Value array = bench.store().create({.isArray = true, .fill = bench.number(0)});
    auto at = [&](size_t index) { return bench.terms().advance(array, 8 * index); };

    for (int step = 0; step < 12; ++step) {
      const unsigned chosen = random();
      const unsigned kind = random() % 3;
      const size_t to = random() % (kCells - 1);
      const size_t from = (to + 2 + random() % 2) % (kCells - 1);
      const int value = static_cast<int>(random() % 100);
      Cond when;
      for (size_t world = 0; world < worlds.size(); ++world) {
        if ((chosen >> world & 1U) == 0) continue;
        when |= worlds[world];
        std::array<int, kCells>& cells = plain[world];
        cells[to] = kind == 2 ? cells[from] : value;
        if (kind == 1) cells[to + 1] = value;
      }
      bench.flow().when(when, [&] {
        if (kind == 1)
          bench.store().fill(at(to), 16, bench.number(value));
        else
          bench.store().store(at(to), kind == 2 ? bench.load(at(from)) : bench.number(value));
      });
    }
    for (size_t world = 0; world < worlds.size(); ++world)
      for (size_t index = 0; index < kCells; ++index)
        ASSERT_EQ(bench.loadWhen(worlds[world], at(index)), bench.number(plain[world][index]))
            << "seed " << seed << ", world " << world << ", cell " << index;
  }
}

}  // namespace
}  // namespace vramscope::test
