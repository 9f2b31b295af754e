// Conditions over atoms and faults, against truth tables.

#include "analyzer/symbolic/logic.h"

#include <gmock/gmock.h>

#include <bitset>
#include <random>
#include <unordered_map>
#include <vector>

#include "tests/symbolic/seed.h"

namespace vramscope::test {
namespace {

constexpr AtomId kAtoms = 4;
constexpr FaultId kFaults = 7;  ///< With 0, which is none.
constexpr size_t kRows = 1U << kAtoms;
constexpr int kRounds = 400;

/// Bit `fault * kRows + row`. The last fault is one that no condition names.
using Table = std::bitset<(kFaults + 1) * kRows>;

struct Formula {
  Cond cond;
  Table table;
};

class Conditions : public testing::Test {
 protected:
  Conditions() {
    for (AtomId id = 0; id < kAtoms; ++id)
      leaves.push_back({logic.atom(id), where([&](size_t bit) { return (bit >> id & 1U) != 0; })});
    std::vector<Formula> faults = {{logic.fault(0), ofFault(0)}};
    reached = ofFault(0) | ofFault(kFaults);
    for (FaultId id = 1; id < kFaults; ++id) {
      const Formula call = any(2);
      faults.push_back({logic.addFault(call.cond), ofFault(id)});
      reached |= call.table & ofFault(id);
    }
    leaves.insert(leaves.end(), faults.begin(), faults.end());
    for (size_t bit = 0; bit < Table().size(); ++bit) {
      Cond point = logic.fault(bit / kRows);
      for (AtomId id = 0; id < kAtoms; ++id)
        point &= (bit >> id & 1U) != 0 ? logic.atom(id) : ~logic.atom(id);
      points.push_back(point);
    }
  }

  template <class Predicate>
  static Table where(Predicate holds) {
    Table table;
    for (size_t bit = 0; bit < table.size(); ++bit) table[bit] = holds(bit);
    return table;
  }
  static Table ofFault(FaultId id) {
    return where([&](size_t bit) { return bit / kRows == id; });
  }
  Table tableOf(Cond condition) const {
    return where([&](size_t bit) { return points[bit].implies(condition); });
  }

  Formula any(int depth = 4) {
    Formula a = depth == 0 ? leaves[random() % leaves.size()] : any(depth - 1);
    if (random() % 3 == 0) a = {~a.cond, ~a.table};
    if (depth == 0 || random() % 4 == 0) return a;
    const Formula b = any(depth - 1);
    return random() % 2 == 0 ? Formula{a.cond & b.cond, a.table & b.table}
                             : Formula{a.cond | b.cond, a.table | b.table};
  }

  Logic logic;
  std::mt19937_64 random{seed()};
  std::vector<Formula> leaves;
  std::vector<Cond> points;  ///< For each bit of a table, the condition that holds there alone.
  Table reached;             ///< The real runs: those that make the call that fails.
};

TEST_F(Conditions, AreEqualJustWhenTheirTablesAre) {
  std::unordered_map<Table, Cond> seen;
  for (int round = 0; round < kRounds; ++round) {
    const Formula a = any();
    ASSERT_EQ(tableOf(a.cond), a.table);
    ASSERT_TRUE(seen.try_emplace(a.table, a.cond).first->second == a.cond) << a.table;
    ASSERT_EQ(a.cond.isFalse(), a.table.none());
    ASSERT_EQ(a.cond.isTrue(), a.table.all());
  }
}

TEST_F(Conditions, ExcludeAndImplyAsTheirTablesDo) {
  for (int round = 0; round < kRounds; ++round) {
    const Formula a = any();
    const Formula b = any();
    ASSERT_EQ(a.cond.excludes(b.cond), (a.table & b.table).none());
    ASSERT_EQ(a.cond.implies(b.cond), (a.table & ~b.table).none());
  }
}

TEST_F(Conditions, GivenAgreesWhereverTheCareSetHolds) {
  for (int round = 0; round < kRounds; ++round) {
    const Formula a = any();
    const Formula care = any();
    ASSERT_EQ(tableOf(a.cond.given(care.cond)) & care.table, a.table & care.table);
  }
}

TEST_F(Conditions, WithoutFaultIsTheFaultlessRun) {
  for (int round = 0; round < kRounds; ++round) {
    const Formula a = any();
    ASSERT_EQ(tableOf(a.cond.withoutFault()),
              where([&](size_t bit) { return a.table[bit % kRows]; }));
  }
}

TEST_F(Conditions, PruningAndWideningChangeNoRealRun) {
  for (int round = 0; round < kRounds; ++round) {
    const Formula a = any();
    ASSERT_TRUE(a.cond.pruned().implies(a.cond));
    ASSERT_TRUE(a.cond.implies(a.cond.widened()));
    ASSERT_EQ(tableOf(a.cond.pruned()) & reached, a.table & reached);
    ASSERT_EQ(tableOf(a.cond.widened()) & reached, a.table & reached);
  }
}

TEST_F(Conditions, DependOnTheAtomsThatChangeTheirTable) {
  for (int round = 0; round < kRounds; ++round) {
    const Formula a = any();
    llvm::SmallVector<AtomId> expected;
    for (AtomId id = 0; id < kAtoms; ++id)
      if (where([&](size_t bit) { return a.table[bit ^ 1U << id]; }) != a.table)
        expected.push_back(id);
    ASSERT_EQ(logic.atomsOf(a.cond), expected);
  }
}

TEST(Faults, OneWhoseCallIsNotReachedIsPruned) {
  Logic logic;
  const Cond branch = logic.atom(0);
  const Cond inBranch = logic.addFault(branch);
  const Cond always = logic.addFault(Cond::of(true));
  EXPECT_TRUE(inBranch.excludes(always));
  EXPECT_TRUE((inBranch & ~branch).pruned().isFalse());
  EXPECT_EQ(logic.firstFault(inBranch | always), 1U);
  EXPECT_EQ(logic.firstFault((inBranch | always) & ~branch), 2U);
}

/// Whether joining `x[i] && y[i]` for many pairs strains a run. With every x before every y in the
/// order, each pair doubles the diagram.
bool strains(uint64_t credit) {
  constexpr AtomId kPairs = 18;
  Logic logic;
  AtomId next = 2 * kPairs;
  logic.abbreviateBy([&](Cond) { return logic.atom(next++); });
  logic.credit(credit);
  for (AtomId round = 0; round < 3; ++round) {
    Cond any;
    for (AtomId i = 0; i < kPairs - 1; ++i)
      any |= logic.atom(i) & logic.atom(kPairs + (i + round) % kPairs);
  }
  return logic.isWidening();
}

TEST(Strain, BeginsWhenConditionsTakeFarMoreThanTheirCredit) {
  EXPECT_TRUE(strains(0));
  EXPECT_FALSE(strains(10'000'000));
}

TEST(Data, IsFoundWhileAConditionDependsOnIt) {
  Logic logic;
  logic.markAsData(1);
  const Cond input = logic.atom(0);
  const Cond data = logic.atom(1);
  EXPECT_TRUE((input & data).isOnData());
  EXPECT_FALSE(((input & data) | (input & ~data)).isOnData());
}

}  // namespace
}  // namespace vramscope::test
