// Allow comments and the levels of rules.

#include "rules/rules.h"
#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

using testing::Not;

class Policy : public testing::Test {
 protected:
  Outcome lint(const std::string& body, const std::string& options = "") const {
    work.write("a.cu", R"(#include <cuda_runtime.h>
static void* take() { void* p; cudaMalloc(&p, 64); return p; }
void run(int turns) {
  void* d_a;
)" + body + "\n}\n");
    return work.run("lint a.cu --no-toolkit " + options);
  }

  void setLevel(const std::string& rule, const std::string& level) const {
    work.write("vramscope.toml", "[rules]\n" + rule + " = '" + level + "'\n");
  }

  Workspace work;
};

constexpr const char* kLeak = "cudaMalloc(&d_a, 64);";

TEST_F(Policy, ACommentOnTheLineOrAboveAcceptsAndIsListed) {
  for (const char* body :
       {"cudaMalloc(&d_a, 64);  // vramscope: allow(leak) the tool exits next",
        "// vramscope: allow(leak) the tool exits next\ncudaMalloc(&d_a, 64);",
        "// vramscope: allow(leak) the tool exits next\rcudaMalloc(&d_a, 64);",
        "cudaMalloc(&d_a, 64); /* vramscope: allow(leak) the tool exits next */"})
    EXPECT_THAT(lint(body, "--format json"), Exits(0, R"("reason": "the tool exits next")"))
        << body;
}

TEST_F(Policy, ACommentAcceptsOneLineOnly) {
  const Outcome outcome =
      lint("cudaMalloc(&d_a, 64);  // vramscope: allow(leak) known\ncudaMalloc(&d_a, 32);");
  EXPECT_THAT(outcome, Exits(1, "a.cu:6:1: warning"));
  EXPECT_THAT(outcome, Not(Exits(1, "a.cu:5:1: warning")));
}

TEST_F(Policy, ACommentAtTheCallOfAWrapperAcceptsThatCallOnly) {
  EXPECT_EQ(lint("d_a = take();  // vramscope: allow(leak) known").status, 0);
  EXPECT_EQ(lint("d_a = take();  // vramscope: allow(leak) known\nd_a = take();").status, 1);
}

TEST_F(Policy, ACommentForAnotherRuleAcceptsNothing) {
  EXPECT_THAT(lint("cudaMalloc(&d_a, 64);  // vramscope: allow(double-free) known"),
              Exits(1, "[leak]"));
}

TEST_F(Policy, ACommentNeedsAReasonAndARealRule) {
  EXPECT_THAT(lint("cudaMalloc(&d_a, 64);  // vramscope: allow(leak)"), Exits(1, "needs a reason"));
  EXPECT_THAT(lint("cudaMalloc(&d_a, 64);  // vramscope: allow(leek) known"),
              Exits(1, "did you mean leak"));
}

TEST_F(Policy, TextInAStringIsNoComment) {
  EXPECT_THAT(lint(R"(cudaMalloc(&d_a, sizeof "// vramscope: allow(leak) known");)"),
              Exits(1, "[leak]"));
}

TEST_F(Policy, ARuleCanBeRaisedLoweredOrTurnedOff) {
  setLevel("leak", "error");
  EXPECT_THAT(lint(kLeak), Exits(1, "a.cu:5:1: error"));
  setLevel("leak", "note");
  EXPECT_THAT(lint(kLeak, "--format json"), Exits(0, R"("level": "note")"));
  setLevel("leak", "off");
  EXPECT_THAT(lint(kLeak, "--format json"), Exits(0, R"("findings": [])"));
}

TEST_F(Policy, ANoteFailsOnlyWhenRaised) {
  const std::string churn = "while (turns--) { cudaMalloc(&d_a, 64); cudaFree(d_a); }";
  EXPECT_EQ(lint(churn).status, 0);
  setLevel("alloc-in-loop", "warning");
  EXPECT_THAT(lint(churn), Exits(1, "[alloc-in-loop]"));
}

TEST_F(Policy, EveryRuleHasAFixtureAndASectionInTheDocs) {
  const std::string expectations = work.must(R"(cat "$SOURCE"/fixtures/rules/*)");
  const std::string docs = work.must(R"(cat "$SOURCE"/docs/rules.md)");
  for (const RuleInfo& rule : allRules()) {
    const std::string name(rule.name);
    // That rule needs a crate, which the tests of the Rust side have.
    EXPECT_TRUE(name == "ffi-layout" ||
                expectations.find("expect: " + name + "\n") != std::string::npos)
        << name;
    EXPECT_TRUE(docs.find("### " + name + "\n") != std::string::npos) << name;
  }
}

}  // namespace
}  // namespace vramscope::test
