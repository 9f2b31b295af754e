// The differential tests' own parts: programs are sound, and a wrong figure is noticed.

#include <gmock/gmock.h>

#include "tests/differential/generator.h"
#include "tests/differential/judgement.h"
#include "tests/differential/reduction.h"
#include "tests/differential/settings.h"

namespace vramscope::test {
namespace {

/// Keeps 100 bytes in each call, and takes 8 five times.
Program handwritten() {
  return {.lines = {{"int run(size_t few, size_t many, size_t off, size_t n, size_t m) {"},
                    {"static void* kept; cudaFree(kept); cudaMalloc(&kept, 100);", Line::Site},
                    {"for (size_t i = 0; i < few; ++i) take(8);", Line::Site},
                    {"return 0;"},
                    {"}"}}};
}

TEST(Oracle, GeneratedProgramsDoNothingUndefinedWithOrWithoutAStatement) {
  std::vector<Program> programs;
  const uint64_t first = numberSetting("VRAMSCOPE_SEED", 1);
  for (uint64_t i = 0; i < numberSetting("VRAMSCOPE_COUNT", 24); ++i) {
    const Program program = generateProgram(first + i);
    programs.push_back(i % 2 == 0 ? program
                                  : program.without(1 + i % (program.parents.size() - 1)));
  }
  const std::vector<Truth> truths =
      runNatively(programs,
                  "-fsanitize=undefined -fno-sanitize=vptr -fsanitize-undefined-trap-on-error "
                  "-D_GLIBCXX_ASSERTIONS");
  for (size_t i = 0; i < programs.size(); ++i)
    EXPECT_EQ(truths[i].size(), programs[i].readsOpenInputs ? kTries.size() : 1);
}

TEST(Oracle, ASeedGivesOneProgram) {
  const auto text = [](uint64_t seed) { return Unit(std::vector{generateProgram(seed)}).shown; };
  EXPECT_EQ(text(7), text(7));
  EXPECT_NE(text(7), text(8));
}

TEST(Oracle, ARightMapIsExactAndEachWrongFigureIsNoticed) {
  const std::vector<Program> programs = {handwritten(), handwritten()};
  const Truth truth = runNatively(programs).back();
  EXPECT_EQ(truth[0][0].peak, 108U);
  EXPECT_EQ(truth[0][1].peak, 108U);
  const Prediction right = predict(programs).back();
  ASSERT_EQ(judge(programs[1], right, truth).grade, Grade::Exact);

  const auto judged = [&](auto change) {
    Prediction changed = right;
    change(changed.calls.at(1));
    return judge(programs[1], changed, truth);
  };
  EXPECT_EQ(judged([](auto& call) { call.atMost = 300; }).grade, Grade::Bounded);
  EXPECT_EQ(judged([](auto& call) { call.atMost.reset(); }).grade, Grade::Unbounded);
  EXPECT_EQ(judged([](auto& call) { call.sites[2][0] = {}; }).grade, Grade::Exact);
  EXPECT_EQ(judged([](auto& call) { call.atMost = 107; }).kind, "peak above at_most");
  EXPECT_EQ(judged([](auto& call) { call.atLeast = 109; }).kind, "peak below at_least");
  EXPECT_EQ(judged([](auto& call) { call.bytes = 208; }).kind, "wrong bytes");
  EXPECT_EQ(judged([](auto& call) { call.sites[2][0].count = 4; }).kind, "wrong count");
  EXPECT_EQ(judged([](auto& call) { call.sites[2][0].bytes = 8; }).kind, "wrong total_bytes");
  EXPECT_EQ(judged([](auto& call) { call.sites.erase(2); }).kind, "allocation not in the map");
}

TEST(Oracle, ReductionKeepsOnlyWhatTheFaultNeeds) {
  // The fault needs statement 3, which is within 2, and either 1 or 4.
  const Program smallest =
      reduce({.parents = {0, 0, 0, 2, 0, 2}}, [](std::span<const Program> all) {
        std::vector<bool> fails;
        for (const Program& one : all) fails.push_back(one.has(3) && (one.has(1) || one.has(4)));
        return fails;
      });
  EXPECT_THAT(smallest.omitted, testing::ElementsAre(1, 5));
}

}  // namespace
}  // namespace vramscope::test
