// Files of earlier releases still open, and today's have every field that they had. The samples are
// what write_reports.sh made with 0.1.0, and those in a folder with the release of that name: never
// write them again.

#include "support/files.h"
#include "tests/compat/shape.h"
#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

using Json = nlohmann::json;
using testing::ElementsAre;
using testing::IsEmpty;

Json sample(const std::string& name) {
  return Json::parse(readFile(VRAMSCOPE_SOURCE_DIR "/tests/compat/samples/" + name));
}

class ReleasedFiles : public testing::Test {
 protected:
  ReleasedFiles() { work.must(R"(cp -r "$SOURCE"/tests/compat/samples .)"); }

  Json json(const std::string& arguments) const {
    return Json::parse(work.run(arguments + " --format json").out);
  }
  void copyProject() const { work.must(R"(cp -r "$SOURCE"/tests/compat/project .)"); }

  Workspace work;
};

TEST(Shapes, LetFieldsBeAddedButNotRemovedOrRetyped) {
  const Json old = Json::parse(R"({"a": [{"b": 1, "c": "x"}], "d": true})");
  const Json grown = Json::parse(R"({"a": [{"b": null, "c": "x", "e": 2}], "d": true})");
  EXPECT_THAT(lostFields(old, grown), IsEmpty());
  EXPECT_THAT(lostValues(old, grown), ElementsAre("/a/0/b"));
  EXPECT_THAT(lostFields(old, Json::parse(R"({"a": [{"b": "1"}], "d": false})")),
              ElementsAre(".a[].b: number", ".a[].c: string"));
}

TEST_F(ReleasedFiles, EveryFieldOfEveryReportIsStillWritten) {
  work.must(R"(bash "$SOURCE"/tests/compat/write_reports.sh)");
  for (const char* name :
       {"map.json", "lint.json", "diff.json", "confirm.json", "confirm-library.json",
        "0.2.0/map.json", "0.2.0/lint.json", "0.2.0/diff.json", "0.2.0/confirm.json",
        "0.2.0/fit.json", "0.2.0/plan.json"}) {
    const Json now = Json::parse(work.read(std::filesystem::path(name).filename()));
    // The changelog has the step from `frequency` to `times`.
    EXPECT_THAT(lostFields(sample(name), now), testing::Each(testing::HasSubstr(".frequency")))
        << name;
    EXPECT_EQ(now["format"], sample(name)["format"]);
  }
}

// A sample with this field would be too long to store.
TEST_F(ReleasedFiles, ALongTimelineIsStillMarkedAsTruncated) {
  work.write("many.cu", R"(void many() {
    void* blocks[1000];
    for (int i = 0; i < 1000; ++i) cudaMalloc(&blocks[i], i % 7 + 1);
    for (void* block : blocks) cudaFree(block);
  })");
  EXPECT_EQ(json("map many.cu --no-toolkit")["entries"][0]["timeline"]["truncated"], true);
}

TEST_F(ReleasedFiles, TheMapOpensWithItsAllocationsFindingsAndPeak) {
  const Json map = sample("map.json");
  Json empty = map;
  empty["events"] = empty["findings"] = Json::array();
  work.write("empty.json", empty.dump());
  const Json diff = json("diff empty.json samples/map.json --lock gpu_lock --fail-on new-finding");
  const auto isReported = [&](const Json& old, const char* key) {
    for (const Json& change : diff["changes"])
      if (change.contains(key) && lostValues(old, change[key]).empty()) return true;
    return false;
  };
  for (const Json& event : map["events"])
    EXPECT_TRUE(event["op"] != "alloc" || isReported(event, "event")) << event;
  for (const Json& finding : map["findings"])
    EXPECT_TRUE(finding["level"] == "note" || isReported(finding, "finding")) << finding;
  EXPECT_THAT(lostValues(map["peak"]["device"], diff["peak"]["after"]), IsEmpty());
}

TEST_F(ReleasedFiles, EachMapPassesAgainstItself) {
  for (const std::string map : {"samples/map.json", "samples/0.2.0/map.json",
                                R"("$SOURCE"/tests/gate/samples/baseline-v1.json)"})
    EXPECT_THAT(work.run("diff " + map + " " + map + " --lock gpu_lock"), Exits(0, "passed"));
}

TEST_F(ReleasedFiles, EveryCallAndTheCardOfATraceAreRead) {
  const std::string trace = R"("$SOURCE"/tests/harness/traces/tour.trace)";
  work.must(R"(vramscope map "$SOURCE"/fixtures/tour --no-toolkit -f json -o map.json --device )" +
            trace);
  const Json old = sample("confirm-library.json");
  const Json now = json("confirm map.json " + trace);
  EXPECT_THAT(lostValues(old["devices"], now["devices"]), IsEmpty());
  const auto measured = [](const Json& report, const char* figure) {
    uint64_t sum = 0;
    for (const char* table : {"allocations", "traffic", "libraries"})
      for (const Json& row : report[table]) sum += row["measured"].value(figure, uint64_t{0});
    return sum;
  };
  for (const char* figure : {"count", "total_bytes", "total_nanoseconds"})
    EXPECT_EQ(measured(now, figure), measured(old, figure)) << figure;
}

TEST_F(ReleasedFiles, AStoredMapIsConfirmedByAStoredTrace) {
  const Json result = json("confirm samples/0.2.0/card-map.json samples/0.2.0/card.trace");
  ASSERT_THAT(result["allocations"], testing::Not(IsEmpty()));
  for (const Json& row : result["totals"]) EXPECT_EQ(row["status"], "exact");
  EXPECT_EQ(result["peaks"][0]["status"], "exact");
}

// It says nothing of what its first uses are once for.
TEST_F(ReleasedFiles, AStoredBaselinePassesTheCodeThatItWasMadeOf) {
  copyProject();
  EXPECT_THAT(work.run("check project --baseline samples/0.2.0/map.json --lock gpu_lock"),
              Exits(0, "passed"));
}

TEST_F(ReleasedFiles, AConfigWithEveryKeyOpens) {
  const Outcome outcome = work.run(
      R"(diff samples/map.json samples/map.json --config "$SOURCE"/tests/project/samples/config-v1.toml)");
  EXPECT_THAT(outcome, Exits(1, "\"over-budget\""));
  EXPECT_THAT(outcome.out, testing::HasSubstr("16 GiB"));
}

TEST_F(ReleasedFiles, TheOtherSpellingsOfKeysTakeEffect) {
  copyProject();
  const Json map = json("map project/src --config samples/spellings.toml");
  EXPECT_THAT(lostValues(Json::parse(R"({
    "guarded_locks": ["gpu_lock"], "dependencies": [{"name": "buffers"}],
    "entries": [{"name": "start", "kind": "setup"}, {"name": "serve"}],
    "inputs": [{"name": "rows", "value": 7}]})"),
                         map),
              IsEmpty());
}

TEST_F(ReleasedFiles, AScenarioGivesItsValuesAndItsCard) {
  work.write("use.cu", "void use(int batch) { void* d; cudaMalloc(&d, batch); cudaFree(d); }");
  const Json map = json(
      R"(map use.cu --no-toolkit --scenario "$SOURCE"/tests/project/samples/scenario-v1.toml)");
  EXPECT_EQ(map["peak"]["device"]["bytes"], 8);
  EXPECT_EQ(map["device"], "h100");
}

}  // namespace
}  // namespace vramscope::test
