// What the program does when it cannot write. A limit on the size of files stands for a full disk.

#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

using testing::HasSubstr;

class FullDisk : public testing::Test {
 protected:
  void SetUp() override {
    work_.write("app/work.cu", "void work() { void* buffer; cudaMalloc(&buffer, 8); }\n");
  }

  /// Both streams go through a pipe, which the limit does not touch.
  Outcome runWithRoom(unsigned kibibytes, const std::string& arguments) const {
    return work_.shell("set -o pipefail; export VRAMSCOPE_CACHE_DIR=$HOME/cache; (ulimit -f " +
                       std::to_string(kibibytes) + "; vramscope " + arguments +
                       " --no-toolkit) 2>&1 | cat");
  }

  Workspace work_;
};

TEST_F(FullDisk, TheOldReportIsKept) {
  work_.must("echo old > map.json; chmod 640 map.json; ln -s map.json link");
  for (const char* output : {"-o map.json", "-o link", "--also json=map.json", "-o new.json"}) {
    EXPECT_THAT(runWithRoom(1, std::string("map app --format json ") + output),
                Exits(2, "cannot write"));
    EXPECT_EQ(work_.must("cat link; stat -c %a map.json; ls -A"),
              "old\n640\napp\nlink\nmap.json\n");
  }
}

TEST_F(FullDisk, TheCacheIsDoneWithout) {
  EXPECT_THAT(runWithRoom(0, "map app"), Exits(0, "buffer"));
  work_.commit();
  work_.replace("app/work.cu", "8", "9");
  EXPECT_EQ(runWithRoom(1, "check app --base HEAD").status, 0);
}

TEST_F(FullDisk, AFullTemporaryFolderIsNamed) {
  work_.write("app/long.h", std::string(20000, '\n'));
  work_.commit();
  for (const unsigned room : {0, 1})
    EXPECT_THAT(runWithRoom(room, "check app --base HEAD"),
                Exits(2, "set TMPDIR to a folder with more room"));
  work_.must("git rm -q --cached app/long.h; echo long.h > .gitignore");
  work_.commit();
  EXPECT_THAT(runWithRoom(16, "check app --base HEAD"), Exits(2, "temporary folder is full"));
}

TEST_F(FullDisk, FullStreamsGiveStatusTwo) {
  for (const char* arguments : {"--help", "--version", "completion bash", "init -o /dev/full"})
    EXPECT_THAT(work_.run(std::string(arguments) + " > /dev/full"), Exits(2, "No space left"));
  EXPECT_EQ(work_.run("map absent 2> /dev/full").status, 2);
}

TEST(Output, ModesLinksPipesAndDescriptorsStayWhatTheyAre) {
  const Workspace work;
  const std::string text = work.must("vramscope init -o -");
  EXPECT_EQ(
      work.must(R"(touch file; chmod 604 file; ln -s file link; ln -s later dangling; mkfifo pipe
    cat pipe > piped &
    for name in link dangling pipe; do vramscope init --force -o $name; done; wait
    stat -c %a file; stat -c %F link dangling pipe)"),
      "604\nsymbolic link\nsymbolic link\nfifo\n");
  for (const char* name : {"file", "later", "piped"}) EXPECT_EQ(work.read(name), text);
  work.must("{ echo before >&3; vramscope init --force -o /dev/fd/3; echo after >&3; } 3> log");
  EXPECT_EQ(work.read("log"), "before\n" + text + "after\n");
  EXPECT_THAT(work.shell("ln -s loop loop; vramscope init -o loop").err,
              HasSubstr("levels of symbolic links"));
}

}  // namespace
}  // namespace vramscope::test
