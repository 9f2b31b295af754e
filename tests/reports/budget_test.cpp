#include "rules/budget.h"

#include "tests/reports/sample_map.h"

namespace vramscope::test {
namespace {

TEST(Budget, PassesUpToTheLastByte) {
  EXPECT_TRUE(checkBudget(sampleMap(), 12 * kGiB).passed);
  const BudgetVerdict verdict = checkBudget(sampleMap(), (12 * kGiB) - 1);
  EXPECT_FALSE(verdict.passed);
  EXPECT_THAT(verdict.message, HasAll("12 GiB", "1 B over"));
}

TEST(Budget, AddsTheHeadroom) {
  EXPECT_TRUE(checkBudget(sampleMap(), 13 * kGiB, kGiB).passed);
  EXPECT_FALSE(checkBudget(sampleMap(), 13 * kGiB, kGiB + 1).passed);
}

TEST(Budget, WorkersShareOnlyWhatIsAllocatedOnce) {
  EXPECT_EQ(checkBudget(sampleMap(), 80 * kGiB, 0, 3).needed, (4 + (3 * 8)) * kGiB);
}

TEST(Budget, AnUnknownPeakFailsAndNamesItsInputs) {
  Map map = sampleMap();
  map.peak.device = {std::nullopt, kGiB, std::nullopt, {}, {"lg"}};
  const BudgetVerdict verdict = checkBudget(map, 80 * kGiB);
  EXPECT_FALSE(verdict.passed);
  EXPECT_THAT(verdict.message, HasAll("unknown", "`lg`"));
}

TEST(Budget, AHugeHeadroomDoesNotWrapAround) {
  EXPECT_FALSE(checkBudget(sampleMap(), 80 * kGiB, UINT64_MAX).passed);
}

}  // namespace
}  // namespace vramscope::test
