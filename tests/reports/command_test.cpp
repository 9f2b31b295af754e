// What the reports need of the command line.

#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr const char* kProgram =
    "void unseen(void*);\nvoid f() { void* p; cudaMalloc(&p, 4); unseen(p); }\n";

TEST(Command, APageIsNamedAfterTheProjectsFolder) {
  const Workspace workspace;
  workspace.write("ocean/a.cu", kProgram);
  EXPECT_THAT(workspace.must("cd ocean && vramscope map . --format html"),
              HasSubstr("<title>ocean: GPU memory map</title>"));
}

TEST(Command, ANewlineInAFilesNameStartsNoLineOfANoteOrAnError) {
  const Workspace workspace;
  workspace.write("a\nforged.cu", kProgram);
  workspace.write("b\nforged.cu", std::string(kProgram) + "int broken(");
  const Outcome outcome = workspace.run("map .");
  EXPECT_THAT(outcome.err, HasSubstr("b forged.cu:"));
  EXPECT_THAT(outcome.out + outcome.err, Not(HasSubstr("\nforged")));
}

}  // namespace
}  // namespace vramscope::test
