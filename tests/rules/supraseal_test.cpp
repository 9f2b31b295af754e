// The rules on real code. Set VRAMSCOPE_CURIO to a clone that has fetched refs/pull/1043/head, and
// VRAMSCOPE_SPPARK and VRAMSCOPE_BLST to checkouts.

#include "tests/workspace/real_code.h"

namespace vramscope::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Supraseal : public OnCurio {
 protected:
  static std::string run(const std::string& revision, const std::string& command) {
    const Workspace work;
    work.must(R"(git -C "$VRAMSCOPE_CURIO" archive )" + revision +
              " extern/supraseal-c2 extern/supraseal/c2 | tar -x");
    return work.run(command + R"( . --dep "sppark=$VRAMSCOPE_SPPARK" --dep "blst=$VRAMSCOPE_BLST")")
        .out;
  }
  static std::string lint(const std::string& revision) { return run(revision, "lint"); }
};

TEST_F(Supraseal, TheFreeThatRanNodesOutOfMemory) {
  EXPECT_THAT(lint("2fac031f"), ContainsRegex("gpu_t.cuh:289:[^\n]*deferred-free"));
}

TEST_F(Supraseal, EveryRegistrationIsUndone) {
  EXPECT_THAT(lint("c4effc85"),
              testing::AllOf(HasSubstr("warning"), Not(HasSubstr("-unregister"))));
}

TEST_F(Supraseal, TwoWorkersShareTheCachedBufferOnASmallCard) {
  EXPECT_THAT(run("3f74a5cd", "map --scenario porep-32g --device rtx5070ti --workers 2"),
              testing::AllOf(ContainsRegex("`d_a`[^\n]*first-use: once for each card and key"),
                             HasSubstr("**Fits** `rtx5070ti`")));
}

TEST_F(Supraseal, TenCircuitsHaveOnePeakOnAnyNumberOfCards) {
  for (const std::string cards : {"1", "2", "4"})
    EXPECT_THAT(
        run("3f74a5cd", "map --scenario porep-32g --set num_circuits=10 --set n_gpus=" + cards),
        HasSubstr("exactly 12.02 GiB of device memory (12,911,441,920 bytes)"))
        << cards;
}

TEST_F(Supraseal, KnownDefects) {
  const std::string findings = lint("3f74a5cd");
  EXPECT_THAT(findings, ContainsRegex("groth16_ntt_h.cu:106:[^\n]*leak-on-error-path"));
  EXPECT_THAT(findings, ContainsRegex("pippenger.cuh:497:[^\n]*copy-direction"));
  EXPECT_THAT(findings, ContainsRegex("pippenger.cuh:533:[^\n]*copy-direction"));
}

}  // namespace
}  // namespace vramscope::test
