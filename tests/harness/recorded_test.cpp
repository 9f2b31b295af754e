// `map` and `confirm` together, on traces that were recorded from the fixtures.

#include <nlohmann/json.hpp>

#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

using Json = nlohmann::json;
using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::SizeIs;

std::vector<std::string> column(const Json& rows, const char* key) {
  std::vector<std::string> values;
  for (const Json& row : rows) values.push_back(row.value(key, ""));
  return values;
}

class Recorded : public testing::Test {
 protected:
  Recorded() {
    workspace.must("cp -r '" VRAMSCOPE_SOURCE_DIR
                   "'/{fixtures/prover,fixtures/tour,fixtures/card,tests/harness/traces/*} .");
  }

  void mapProver(const std::string& scenario,
                 const std::string& options = "--device small.trace") const {
    workspace.must(
        "vramscope map prover --no-toolkit --format json -o map.json --scenario prover/scenarios/" +
        scenario + ".toml " + options);
  }

  void editAllocation(const std::string& variable, const std::function<void(Json&)>& edit) const {
    Json map = Json::parse(workspace.read("map.json"));
    for (Json& event : map["events"])
      if (event["op"] == "alloc" && event["variable"] == variable) edit(event);
    workspace.write("map.json", map.dump());
  }

  Json confirmed(const std::string& trace) const {
    return Json::parse(workspace.must("vramscope confirm map.json --format json " + trace));
  }

  Workspace workspace;
};

TEST_F(Recorded, EveryAllocationCopySyncAndPeakIsExactAtThreeSizes) {
  for (const std::string size : {"small", "batch", "large"}) {
    SCOPED_TRACE(size);
    mapProver(size);
    const Json result = confirmed(size + ".trace");
    EXPECT_THAT(column(result["allocations"], "status"), AllOf(SizeIs(7), Each("exact")));
    EXPECT_THAT(column(result["traffic"], "status"), AllOf(SizeIs(6), Each("exact")));
    EXPECT_THAT(column(result["totals"], "status"), AllOf(SizeIs(3), Each("exact")));
    EXPECT_THAT(column(result["peaks"], "status"), ElementsAre("exact", "exact"));
  }
}

TEST_F(Recorded, TheReportGivesPhasesAndTimesAndDisownsLocks) {
  mapProver("small");
  for (const char* text :
       {"2 calls of `prove`", "| first-use | once |", "| per-proof | every proof |",
        "Time spent allocating", "Lock state is not traced"})
    EXPECT_THAT(workspace.run("confirm map.json small.trace"), Exits(0, text));
}

TEST_F(Recorded, GraphsMappingsAndTheDriversFigureAreAsPredicted) {
  workspace.must("vramscope map card --no-toolkit --device card.trace --format json -o map.json");
  const Json result = confirmed("card.trace");
  EXPECT_THAT(column(result["totals"], "status"), AllOf(SizeIs(2), Each("exact")));
  ASSERT_THAT(column(result["peaks"], "status"), ElementsAre("exact", "exact", "within bound"));
  EXPECT_NEAR(result["peaks"][2]["predicted_bytes"], result["peaks"][2]["measured_bytes"], 64e6);

  Json map = Json::parse(workspace.read("map.json"));
  map["peak"]["footprint"]["at_most"] = map["peak"]["device"]["bytes"];
  workspace.write("map.json", map.dump());
  EXPECT_THAT(workspace.run("confirm map.json card.trace"), Exits(1, "footprint:** differs"));
}

TEST_F(Recorded, AChangedSizeFails) {
  mapProver("small");
  editAllocation("d_powers", [](Json& event) { event["size"]["bytes"] = 8193; });
  EXPECT_THAT(workspace.run("confirm map.json small.trace"),
              Exits(1, "size 8,193 predicted, 8,192 measured"));
}

TEST_F(Recorded, AChangedPhaseFails) {
  mapProver("small");
  editAllocation("d_powers", [](Json& event) { event["phase"] = "first-use"; });
  EXPECT_THAT(workspace.run("confirm map.json small.trace"), Exits(1, "first-use | every proof"));
}

TEST_F(Recorded, AnAllocationThatTheMapLacksFails) {
  mapProver("small");
  editAllocation("d_powers", [](Json& event) { event["op"] = "launch"; });
  EXPECT_THAT(workspace.run("confirm map.json small.trace"), Exits(1, "1 not predicted"));
}

TEST_F(Recorded, TheCardsPropertiesComeFromTheTrace) {
  mapProver("large", "");
  EXPECT_THAT(column(confirmed("large.trace")["allocations"], "status"), Each("exact"));
}

TEST_F(Recorded, AMapForAnotherCardIsPointedOut) {
  mapProver("large", "--device rtx4090");
  EXPECT_THAT(workspace.run("confirm map.json large.trace"),
              Exits(1, "`multiProcessorCount` to be 128, and the traced card has 132"));
}

TEST_F(Recorded, EachProcessHasAFirstCall) {
  mapProver("small");
  EXPECT_THAT(workspace.run("confirm map.json children.trace"),
              Exits(0, "4 calls of `prove` in 2 processes"));
}

TEST_F(Recorded, WithoutDebugLinesItMatchesByOrderAndSizeAndSaysHowToBuild) {
  mapProver("large");
  workspace.must("grep -v source_of large.trace > bare.trace");
  EXPECT_THAT(column(confirmed("bare.trace")["allocations"], "matched_by"),
              AllOf(SizeIs(7), Each("order-and-size")));
  EXPECT_THAT(workspace.run("confirm map.json bare.trace"), Exits(0, "`nvcc -g`"));
}

TEST_F(Recorded, BothApisAreSeenOnceAndAClosedLibraryIsListedApart) {
  workspace.must("vramscope map tour --no-toolkit --format json -o map.json");
  const Json result = confirmed("tour.trace");
  EXPECT_THAT(column(result["allocations"], "status"), AllOf(SizeIs(5), Each("exact")));
  EXPECT_THAT(column(result["traffic"], "status"), AllOf(SizeIs(5), Each("exact")));
  EXPECT_THAT(column(result["libraries"], "library"), AllOf(SizeIs(3), Each("cublas")));
}

TEST_F(Recorded, AnEmptyTraceCannotConfirm) {
  mapProver("small");
  workspace.write("empty.trace", "");
  EXPECT_THAT(workspace.run("confirm map.json empty.trace"), Exits(2, "is empty"));
  workspace.write("refused.trace", R"({"pid":1,"format":"vramscope-trace","version":1}
                                      {"pid":1,"error":"CUPTI refused the tracer"})");
  EXPECT_THAT(workspace.run("confirm map.json refused.trace"), Exits(2, "CUPTI refused"));
}

}  // namespace
}  // namespace vramscope::test
