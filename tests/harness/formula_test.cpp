#include "harness/formula.h"

#include <gmock/gmock.h>

#include "harness/on_device.h"

namespace vramscope::harness {
namespace {

std::optional<int64_t> valueOf(const std::string& formula) {
  return evaluateFormula(formula,
                         {{"n", 10}, {"n#2", 3}, {"p[c].size()", 1000}, {"unset", std::nullopt}});
}

TEST(Formula, FollowsThePrecedenceOfCxx) {
  EXPECT_EQ(valueOf("1 + 2 * n - 8 / 2 / 2"), 19);
  EXPECT_EQ(valueOf("1 << n#2 + 1"), 16);
  EXPECT_EQ(valueOf("n < 3 || !(n != 10) ? p[c].size() : 2"), 1000);
  EXPECT_EQ(valueOf("(n + 7) & ~7"), 16);
}

TEST(Formula, KnowsTheFunctionsThatTheMapPrints) {
  EXPECT_EQ(valueOf("round_up(max(n, 33), 32) + min(n, 4)"), 68);
  EXPECT_EQ(valueOf("uint8(p[c].size())"), 232);
}

TEST(Formula, AnUnknownMattersOnlyWhereItIsUsed) {
  EXPECT_EQ(valueOf("n > 0 ? 1 : unset"), 1);
  EXPECT_EQ(valueOf("n + unset"), std::nullopt);
}

TEST(Formula, GivesNothingWhereItWouldHaveToGuess) {
  for (const char* formula :
       {"", "n - 11", "n / 0", "n << 62", "n * 1.5", "n + ...", "nn", "(n", "sqrt(n)"})
    EXPECT_EQ(valueOf(formula), std::nullopt) << formula;
  EXPECT_EQ(valueOf(std::string(100000, '(')), std::nullopt);
}

TEST(OnDevice, FillsInOnlyWhatTheMapLeftOpen) {
  Map map;
  map.inputs = {{"multiProcessorCount"}};
  map.events.resize(2);
  map.events[0].size = {.expr = "blocks * 4", .where = {{"blocks", "multiProcessorCount * 2"}}};
  map.events[0].count = 3;
  map.events[1].size = {"multiProcessorCount", 7};
  const Map filled = onDevice(map, {"card", {{"multiProcessorCount", 100}}});
  EXPECT_EQ(filled.events[0].size.bytes, 800U);
  EXPECT_EQ(filled.events[0].totalBytes, 2400U);
  EXPECT_EQ(filled.events[1].size.bytes, 7U);
}

}  // namespace
}  // namespace vramscope::harness
