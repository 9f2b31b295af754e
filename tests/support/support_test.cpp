#include <gmock/gmock.h>

#include "support/files.h"
#include "support/resources.h"
#include "support/text.h"
#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(Text, BytesAreShownInBinaryUnits) {
  EXPECT_EQ(formatBytes(0), "0 B");
  EXPECT_EQ(formatBytes(1023), "1023 B");
  EXPECT_EQ(formatBytes(31744), "31 KiB");
  EXPECT_EQ(formatBytes(12911441920), "12.02 GiB");
  EXPECT_EQ(formatBytes(UINT64_MAX), "16.00 EiB");
}

TEST(Text, NearMatchesComeNearestFirst) {
  const std::vector<std::string> names{"num_circuits", "n_gpus", "num_circuit"};
  EXPECT_THAT(nearMatches("num_circut", names), ElementsAre("num_circuit", "num_circuits"));
  EXPECT_THAT(nearMatches("width", names), IsEmpty());
}

TEST(Files, AWriteReplacesTheFileAndLeavesNothingElse) {
  const Workspace work;
  writeFileAtomically(work / "file", "a longer text");
  writeFileAtomically(work / "file", std::string("x\0y", 3));
  EXPECT_EQ(readFile(work / "file"), std::string("x\0y", 3));
  EXPECT_EQ(work.must("ls -A"), "file\n");
}

TEST(Files, ErrorsNameTheFileAndTheReason) {
  const Workspace work;
  EXPECT_THAT(errorOf([&] { readFile(work / "absent"); }), HasSubstr("absent: No such file"));
  EXPECT_THAT(errorOf([&] { writeFileAtomically(work / "no/file", ""); }),
              HasSubstr("no/file: No such file"));
}

TEST(Resources, EqualTheFilesOfTheDataFolder) {
  ASSERT_FALSE(resources().empty());
  for (const Resource& entry : resources())
    EXPECT_EQ(entry.content, readFile(VRAMSCOPE_SOURCE_DIR "/data/" + std::string(entry.name)));
}

}  // namespace
}  // namespace vramscope::test
