// Loops and peaks, from the IR to the map.

#include <gmock/gmock.h>

#include "analyzer/mapping/analyze.h"
#include "tests/engine/code.h"

namespace vramscope::test {
namespace {

using enum ir::Operator;

class Analyzed : public testing::Test, protected Code {
 protected:
  /// Of the first call of the function `run`.
  Peak peak(const Limits& limits = {}) {
    ir::Units units;
    units.emplace_back(unit);
    const Map map = analyze(units, {.entries = {"run"}, .limits = limits},
                            [](const Evidence&) { return std::vector<Finding>(); });
    return map.entries.at(0).firstCall.device;
  }
};

TEST_F(Analyzed, APeakIsTheMostThatIsLiveAtOneTime) {
  function("run", 0, {kPointer, kPointer},
           {allocate(0, number(100)), allocate(1, number(30)), release(0), allocate(0, number(90)),
            release(0), release(1)});
  EXPECT_EQ(peak().bytes, 130);
}

TEST_F(Analyzed, BranchesThatExcludeEachOtherDoNotAddUp) {
  const auto is = [&](ir::Operator op) { return binary(op, load(slot(0)), number(0)); };
  function(
      "run", 1, {kSize, kPointer, kPointer},
      {when(is(Equal), {allocate(1, number(100))}), when(is(NotEqual), {allocate(2, number(30))}),
       when(is(Equal), {release(1)}), when(is(NotEqual), {release(2)})});
  EXPECT_EQ(peak().atLeast, 30);
  EXPECT_EQ(peak().atMost, 100);
}

TEST_F(Analyzed, ALongLoopIsCountedWithoutRunningEachTurn) {
  function("run", 0, {kSize, kPointer}, {loop(0, number(1'000'000'000), {allocate(1, number(8))})});
  EXPECT_EQ(peak().bytes, 8'000'000'000);
}

TEST_F(Analyzed, ASizeThatGrowsWithTheCounterIsWithinItsBoundsUnderAnyLimits) {
  function(
      "run", 0, {kSize, kPointer},
      {loop(0, number(100), {allocate(1, binary(Add, load(slot(0)), number(1))), release(1)})});
  EXPECT_EQ(peak().bytes, 100);
  for (const Limits& limits : {Limits{.loopSteps = 1}, Limits{.loopSteps = 1, .loopAttempts = 0},
                               Limits{.runSteps = 1}, Limits{.forceOneIn = 1}}) {
    const Peak found = peak(limits);
    EXPECT_LE(found.atLeast, 100);
    EXPECT_THAT(found.atMost, testing::Optional(testing::Ge(100)));
  }
}

TEST_F(Analyzed, ACallThatIsNotRunAddsItsBoundToWhatIsLive) {
  function("take", 1, {kSize, kPointer}, {allocate(1, load(slot(0))), release(1)});
  function("run", 0, {kPointer},
           {allocate(0, number(100)), call("take", {number(30)}), release(0)});
  const Peak found = peak({.forceOneIn = 1});
  EXPECT_EQ(found.atLeast, 100);
  EXPECT_EQ(found.atMost, 130);
}

}  // namespace
}  // namespace vramscope::test
