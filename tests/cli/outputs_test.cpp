// No output replaces an input or another output.

#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

class Outputs : public testing::Test {
 protected:
  Outputs() {
    work.write("size.txt", "64");
    work.write("t.cu",
               "void use() { void* d; cudaMalloc(&d,\n#include \"size.txt\"\n); cudaFree(d); }");
    work.write("vramscope.toml", "unit = \"job\"\n");
    work.write("s.toml", "[values]\n");
    work.must(R"(cp "$SOURCE"/tests/harness/traces/small.trace run.trace
                 vramscope map t.cu --no-toolkit -f json -o b.json
                 ln -s b.json link.json && ln b.json same.json)");
  }

  std::string contents() const { return work.must("ls -A; cat *"); }

  Workspace work;
};

TEST_F(Outputs, ThatWouldReplaceAnInputAreRefusedAndNothingIsWritten) {
  const std::string before = contents();
  for (const char* command :
       {"map t.cu -o t.cu", "map ./t.cu -o t.cu", "map t.cu --also json=new.json -o size.txt",
        "lint . --also json=vramscope.toml", "map . --scenario s.toml -o s.toml",
        "map . --device run.trace -o run.trace", "check . --baseline b.json -o b.json",
        "check . --baseline b.json -o link.json", "diff b.json b.json -o same.json",
        "confirm b.json run.trace -o run.trace", "confirm b.json run.trace --save-trace b.json",
        "trace -o b.json -- cat b.json"}) {
    EXPECT_THAT(work.run(command), Exits(2, "this command reads it")) << command;
    EXPECT_EQ(contents(), before) << command;
  }
}

TEST_F(Outputs, ThatTheConfigNamesAreCheckedToo) {
  work.write("vramscope.toml", "output = \"s.toml\"\nscenario = \"s.toml\"\n");
  EXPECT_THAT(work.run("map . --no-toolkit"), Exits(2, "this command reads it"));
  EXPECT_EQ(work.read("s.toml"), "[values]\n");
}

TEST_F(Outputs, NeverReplaceSourceCode) {
  work.write("other.cpp", "int other;");
  EXPECT_THAT(work.run("map t.cu -o other.cpp"), Exits(2, "it is a source file"));
}

TEST_F(Outputs, NeedAFileEach) {
  work.must("ln -s out.md soon.md");
  for (const char* command : {"map t.cu -o out.md --also json=./out.md",
                              "map t.cu --also json=soon.md --also html=out.md",
                              "confirm b.json run.trace -o out.md --save-trace out.md"})
    EXPECT_THAT(work.run(command), Exits(2, "named for two outputs")) << command;
  EXPECT_EQ(work.run("map t.cu --no-toolkit -o /dev/null --also json=/dev/null").status, 0);
}

TEST_F(Outputs, MayReplaceAnEarlierReport) {
  EXPECT_EQ(work.run("map t.cu --no-toolkit -o b.json").status, 0);
  EXPECT_THAT(work.read("b.json"), testing::StartsWith("# "));
}

}  // namespace
}  // namespace vramscope::test
