// The cache of finished maps: it may save time, and may never change a result.

#include <set>

#include "analyzer/json/map_json.h"
#include "project/cache/map_bytes.h"
#include "project/cache/trim.h"
#include "support/files.h"
#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

using testing::HasSubstr;

class Cache : public testing::Test {
 protected:
  void SetUp() override {
    work_.write("app/size.h", "constexpr int kWidth = 4;\n");
    work_.write("app/unused.cuh", "\n");
    work_.write("app/work.cu", R"(#include "size.h"
void log(const char*);
void work(size_t count) { void* buffer; cudaMalloc(&buffer, count * kWidth); log("done"); }
void other() { void* more; cudaMalloc(&more, 8); cudaFree(more); }
)");
  }

  std::string map(const std::string& options = "") const {
    return work_.must("VRAMSCOPE_CACHE_DIR=cache vramscope map app --no-toolkit --format json " +
                      options);
  }

  Workspace work_;
};

TEST_F(Cache, ASecondRunTakesTheStoredMap) {
  const std::string first = map();
  const Path entry = listFolder(work_ / "cache/maps").at(0);
  Map planted = mapFromBytes(readFile(entry)).value_or(Map());
  EXPECT_EQ(mapToJson(planted), first);
  planted.events.at(0).variable = "planted";
  writeFileAtomically(entry, mapToBytes(planted));
  EXPECT_THAT(map(), HasSubstr("planted"));
  EXPECT_EQ(map("--no-cache"), first);
}

TEST_F(Cache, EveryOptionAndFileIsPartOfTheKey) {
  std::set<std::string> seen{map()};
  const auto expectFresh = [&](const std::string& options) {
    const std::string result = map(options);
    EXPECT_EQ(result, map("--no-cache " + options)) << options;
    EXPECT_TRUE(seen.insert(result).second) << options;
  };
  for (const char* options : {"--set count=1", "--set count=2", "--entry work",
                              "--setup-entry work", "--lock work", "--host-only log"})
    expectFresh(options);
  work_.replace("app/size.h", "4", "5");
  expectFresh("");
  work_.write("app/unused.cuh", "void unused(void** p) { cudaMalloc(p, 1); }\n");
  expectFresh("");
  work_.write("app/vramscope.toml", "[rules]\nleak = \"error\"\n");
  expectFresh("");
}

TEST_F(Cache, DamageAndConcurrentRunsChangeNothing) {
  const std::string first = map();
  for (const char* damage : {"truncate -s 100", "truncate -s 0", "shred"}) {
    work_.must(std::string(damage) + " cache/maps/* cache/units/*/*");
    EXPECT_EQ(map(), first) << damage;
  }
  work_.must(R"(rm -r cache; export VRAMSCOPE_CACHE_DIR=cache
    for run in 1 2 3 4; do vramscope map app --no-toolkit --format json -o $run.json & done; wait)");
  for (const char* file : {"1.json", "2.json", "3.json", "4.json"})
    EXPECT_EQ(work_.read(file), first);
}

TEST_F(Cache, AFolderThatCannotBeWrittenIsNoError) {
  work_.write("cache", "a file");
  EXPECT_THAT(map(), HasSubstr("buffer"));
}

TEST_F(Cache, NoCacheWritesNothing) {
  map("--no-cache");
  EXPECT_FALSE(isFolder(work_ / "cache"));
}

TEST_F(Cache, TrimmingRemovesTheOldestEntriesAndNothingElse) {
  work_.must(R"(mkdir -p cache/maps cache/units/{a,b}; cd cache
    truncate -s 10 maps/{old,new}.map units/a/old.unit units/b/new.unit maps/notes.txt
    touch -d 2020-01-01 maps/old.map units/a/old.unit maps/notes.txt)");
  trimCache(work_ / "cache", 25);
  EXPECT_EQ(work_.must("cd cache; echo maps/* units/* units/*/*"),
            "maps/new.map maps/notes.txt units/b units/b/new.unit\n");
}

}  // namespace
}  // namespace vramscope::test
