// The gate on the commits of curio's pull request 1043. Set VRAMSCOPE_CURIO to a clone that has
// fetched refs/pull/1043/head, and VRAMSCOPE_SPPARK and VRAMSCOPE_BLST to checkouts.

#include "tests/workspace/real_code.h"

namespace vramscope::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class CurioHistory : public OnCurio {
 protected:
  Outcome check(const std::string& base, const std::string& head) const {
    return work_.run(R"(check "$VRAMSCOPE_CURIO" --dep "sppark=$VRAMSCOPE_SPPARK" )"
                     R"(--dep "blst=$VRAMSCOPE_BLST" --format text --base )" +
                     base + " --head " + head);
  }

  Workspace work_;
};

TEST_F(CurioHistory, PrestagingInsideTheLockFails) {
  const Outcome outcome = check("2fac031f", "c4effc85");
  EXPECT_EQ(outcome.status, 1) << outcome;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("groth16_cuda.cu:692:"), HasSubstr("`d_a_prestaged`"),
                                 HasSubstr("groth16_cuda.cu:694:"), HasSubstr("`d_bc_prestaged`")));
  // The new function is only a second route to the static that holds these.
  EXPECT_THAT(outcome.out, testing::Not(HasSubstr("twiddles")));
}

TEST_F(CurioHistory, TimingCodeChangesNothing) {
  const Outcome outcome = check("c4effc85", "599522de");
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, testing::Not(testing::ContainsRegex("\\[(added|removed)\\]")));
}

TEST_F(CurioHistory, DroppingThePrestagingKeepsTheTwiddles) {
  const Outcome outcome = check("3c53695c", "b5962135 --scenario porep-32g");
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out,
              AllOf(HasSubstr("`d_a_prestaged`"), testing::Not(HasSubstr("twiddles"))));
}

TEST_F(CurioHistory, OneCardDoesNoMoreThanAllCardsDid) {
  EXPECT_THAT(check("87852b47^", "87852b47"), Exits(0, ""));
}

}  // namespace
}  // namespace vramscope::test
