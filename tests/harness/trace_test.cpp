#include "harness/trace.h"

#include "harness/gpu.h"
#include "harness/process.h"
#include "harness/symbolize.h"
#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

using namespace harness;
using testing::ElementsAre;
using testing::HasSubstr;

const std::string kStart = R"({"pid":7,"format":"vramscope-trace","version":1,"program":"app"}
{"pid":7,"module":0,"path":"app","build_id":"ab"}
{"pid":7,"stack":0,"frames":[[0,64]]}
)";
const std::string kCopy =
    R"({"pid":7,"op":"copy","api":"cudaMemcpy","bytes":8,"from":"device","to":"pinned","stack":0}
)";

std::string errorIn(const std::string& text) {
  return errorOf([&] { parseTrace(text, "run"); });
}

TEST(Trace, TakesACopysDirectionFromItsPointers) {
  const Call call = parseTrace(kStart + kCopy, "run").calls.at(0);
  EXPECT_EQ(call.direction, Direction::DeviceToHost);
  EXPECT_EQ(call.hostMemory, HostMemory::Pinned);
}

TEST(Trace, OpensUpToItsLastWholeRecord) {
  for (size_t size = 1; size + 1 < kCopy.size(); ++size) {
    const std::string text = kStart + kCopy + kCopy.substr(0, size);
    const Trace trace = parseTrace(text, "run");
    ASSERT_EQ(trace.calls.size(), 1U) << size;
    ASSERT_TRUE(trace.cutShort);
    ASSERT_EQ(wholeRecords(text), kStart + kCopy);
  }
}

TEST(Trace, AProcessIdThatComesAgainIsANewProcess) {
  const Trace trace = parseTrace(kStart + kCopy + kStart + kCopy, "run");
  EXPECT_EQ(trace.calls.at(1).process, 1U);
  EXPECT_EQ(trace.calls.at(1).stack, 1U);
}

TEST(Trace, NamesWhatIsWrongWithAFile) {
  EXPECT_THAT(errorIn("{\n\"format\": \"vramscope-map\"}"), HasSubstr("not a vramscope trace"));
  EXPECT_THAT(errorIn(R"({"format":"vramscope-trace","version":2})"), HasSubstr("version 2"));
  EXPECT_THAT(errorIn(kStart + "junk\n" + kCopy), HasSubstr("run:4: the record is damaged"));
  EXPECT_THAT(errorIn(kStart + R"({"pid":7,"op":"sync","api":"x","stack":9})"),
              HasSubstr("not there"));
  EXPECT_THAT(errorIn(kStart + R"({"pid":7,"op":"alloc","api":"x","bytes":-1})"),
              HasSubstr("whole number"));
}

/// A program that prints where the call of `mark`, on line 6, lies in its binary.
class Symbolize : public testing::Test {
 protected:
  void SetUp() override {
    workspace.write("app.c", R"(#include <stdio.h>
      extern char __executable_start;
      __attribute__((noinline)) void mark(void) {
        printf("%ld", (char*)__builtin_return_address(0) - 1 - &__executable_start); }
      static inline __attribute__((always_inline)) void wrapper(void) {
        mark(); }
      int main(void) { wrapper(); return 0; })");
    const std::string offset =
        workspace.must("cc -g -O1 -fPIE -pie -Wl,--build-id=0xc0ffee00 app.c -o app && ./app");
    trace.modules = {{"/elsewhere/app", "c0ffee00"}};
    trace.stacks = {{{{0, std::stoull(offset)}}}};
  }

  Workspace workspace;
  Trace trace;
};

TEST_F(Symbolize, GivesInlinedFramesThatTheTraceCanKeep) {
  const Symbolized result = symbolize(trace, std::array{workspace.root()});
  const Trace saved = parseTrace(kStart + sourceRecords(trace, result.stacks), "run");
  const auto frame = [](unsigned line, const char* function) {
    return testing::FieldsAre(testing::EndsWith("app.c"), line, function);
  };
  EXPECT_THAT(saved.stacks.at(0).frames, ElementsAre(frame(6, "wrapper"), frame(7, "main")));
}

TEST_F(Symbolize, RefusesARebuiltBinary) {
  trace.modules[0].buildId = "0ddba110";
  for (const std::filesystem::path& given : {workspace / "app", workspace.root()})
    EXPECT_THAT(errorOf([&] { symbolize(trace, std::array{given}); }), HasSubstr("another build"));
  trace.modules[0].path = workspace / "app";
  EXPECT_THAT(symbolize(trace, {}).problems, ElementsAre(HasSubstr("was rebuilt")));
  EXPECT_TRUE(trace.stacks[0].frames.empty());
}

TEST_F(Symbolize, RefusesWhatWasNotTracedEvenIfTheTraceHasLines) {
  workspace.must("mkdir empty; cp app renamed; cc app.c -o other");
  EXPECT_THAT(errorOf([&] { symbolize(trace, std::array{workspace / "empty"}); }),
              HasSubstr("holds none of the traced binaries"));
  EXPECT_THAT(symbolize(trace, std::array{workspace / "renamed"}).stacks, ElementsAre(0));
  for (const char* name : {"other", "app.c"})
    EXPECT_THAT(errorOf([&] { symbolize(trace, std::array{workspace / name}); }),
                HasSubstr("none of the traced binaries"));
}

TEST(Command, PassesOnItsStatusAndTakesVariables) {
  EXPECT_EQ(runCommand({"sh", "-c", "exit $STATUS"}, {{"STATUS", "7"}}), 7);
  EXPECT_EQ(runCommand({"sh", "-c", "kill -KILL $$"}, {}), 137);
  EXPECT_THAT(errorOf([] { runCommand({"./no such program"}, {}); }),
              HasSubstr("cannot run ./no such program"));
}

TEST(TraceCommand, SaysWhenThereIsNoGpuAndRunsNothing) {
  const Workspace workspace;
  EXPECT_THAT(workspace.shell("CUDA_VISIBLE_DEVICES= vramscope trace -o run.trace -- touch ran"),
              Exits(2, "no GPU"));
  EXPECT_EQ(workspace.must("ls"), "");
}

TEST(OnAGpu, TheFixtureIsConfirmedAtEverySize) {
  if (const std::string reason = whyNoGpu(); !reason.empty()) GTEST_SKIP() << "no GPU: " << reason;
  const Workspace workspace;
  EXPECT_THAT(
      workspace.shell("VRAMSCOPE=vramscope '" VRAMSCOPE_SOURCE_DIR "/harness/confirm-fixture.sh'"),
      Exits(0, "The run confirms the map"));
}

}  // namespace
}  // namespace vramscope::test
