#include "analyzer/json/map_json.h"

#include "analyzer/json/values.h"
#include "support/files.h"
#include "tests/reports/sample_map.h"
#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

using testing::HasSubstr;

const std::string kStoredSample = VRAMSCOPE_SOURCE_DIR "/tests/reports/samples/map-v1.json";

std::string errorIn(const std::string& text) {
  return errorOf([&] { mapFromJson(text, "old.json"); });
}

std::string edited(const char* pointer, const Json& value) {
  Json json = Json::parse(mapToJson(sampleMap()));
  json[Json::json_pointer(pointer)] = value;
  return json.dump();
}

TEST(MapJson, RoundTripsWithoutLoss) {
  const std::string text = mapToJson(sampleMap());
  EXPECT_EQ(mapToJson(mapFromJson(text, "map")), text);
}

TEST(MapJson, StillReadsTheStoredVersionOne) {
  // It has a gap and no bounds of its own, so its peaks have no upper one.
  Map expected = sampleMap();
  std::vector<Peaks*> all = {&expected.peak, &expected.regions[0].firstCall,
                             &expected.regions[0].steadyState};
  for (Entry& entry : expected.entries)
    all.insert(all.end(), {&entry.firstCall, &entry.steadyState});
  for (Peaks* peaks : all) peaks->device.atMost = peaks->pinned.atMost = std::nullopt;
  // Its comments show only in what they accepted, and its gap has no route of its own.
  expected.allowComments = {{"alloc-under-lock", {"src/prove.cu", 14, 5}, "once per process"}};
  expected.coverage.gaps.front().routes.emplace_back();
  expected.coverage.listsSuspects = expected.coverage.readsRust = false;
  expected.coverage.hasFormulas = false;
  EXPECT_EQ(mapToJson(mapFromJson(readFile(kStoredSample), "sample")), mapToJson(expected));
}

TEST(MapJson, UsesTheDocumentedNames) {
  const Json json = Json::parse(mapToJson(sampleMap()));
  EXPECT_EQ(json["peak"]["device"]["bytes"], 12 * kGiB);
  EXPECT_EQ(json["events"][1]["phase"], "first-use");
  EXPECT_EQ(json["events"][2]["freed_by"][0], "release");
  EXPECT_EQ(json["events"][2]["locks"][0]["held"], "always");
  EXPECT_EQ(json["events"][4]["direction"], "host-to-device");
  EXPECT_EQ(json["events"][4]["host_memory"], "pageable");
  EXPECT_EQ(json["events"][4]["total_bytes"], 3 * kGiB);
  EXPECT_TRUE(json["events"][6]["size"]["bytes"].is_null());
}

TEST(MapJson, KeepsSizesThatADoubleCannotHold) {
  Map map = sampleMap();
  map.events[0].size.bytes = UINT64_MAX - 1;
  EXPECT_EQ(mapFromJson(mapToJson(map), "map").events[0].size.bytes, UINT64_MAX - 1);
}

TEST(MapJson, OpensAMapWithFewFieldsAndUnknownOnes) {
  const Map map = mapFromJson(R"({"format": "vramscope-map", "version": 1, "later": [1], "events":
      [{"id": "a", "op": "alloc", "path": [{"file": "a.cu", "line": 3}], "count": null}]})",
                              "map");
  ASSERT_EQ(map.events.size(), 1U);
  EXPECT_EQ(map.events[0].userLine().at.line, 3U);
  EXPECT_FALSE(map.events[0].count);
}

TEST(MapJson, ReplacesInvalidUtf8) {
  Map map = sampleMap();
  map.events[0].variable = "caf\xE9";
  EXPECT_EQ(mapFromJson(mapToJson(map), "map").events[0].variable, "caf\uFFFD");
}

TEST(MapJson, ReadsWhatWindowsToolsSave) {
  const std::string text = mapToJson(sampleMap());
  std::string utf16 = "\xFF\xFE";
  for (const char c : text) utf16.append({c, '\0'});
  EXPECT_EQ(mapToJson(mapFromJson(utf16, "map")), text);
  EXPECT_EQ(mapToJson(mapFromJson("\xEF\xBB\xBF" + text, "map")), text);
}

TEST(MapJson, SaysThatAFileIsTruncatedWhereverItIsCut) {
  const std::string text = mapToJson(sampleMap());
  for (size_t size = 1; size + 2 < text.size(); size += 97)
    ASSERT_THAT(errorIn(text.substr(0, size)), HasSubstr("old.json is truncated")) << size;
}

TEST(MapJson, NamesWhatElseIsWrongWithAFile) {
  EXPECT_THAT(errorIn(" \n"), HasSubstr("is empty"));
  EXPECT_THAT(errorIn("# GPU memory map"), HasSubstr("not a vramscope map"));
  EXPECT_THAT(errorIn("[]"), HasSubstr("not a vramscope map"));
  EXPECT_THAT(errorIn(findingsToJson(sampleMap())), HasSubstr("vramscope-lint"));
  EXPECT_THAT(errorIn("{\n<<<<<<< HEAD\n}"), HasSubstr("merge conflict at line 2"));
  EXPECT_THAT(errorIn(edited("/version", 2)), HasAll("version 2", "upgrade"));
}

TEST(MapJson, NamesADamagedField) {
  EXPECT_THAT(errorIn(edited("/events/2/size/bytes", -1)),
              HasSubstr("events[2].size.bytes must be"));
  EXPECT_THAT(errorIn(edited("/events/0/op", "grab")), HasSubstr("one of alloc, free"));
  EXPECT_THAT(errorIn(edited("/events/0/path", Json::array())), HasSubstr("path is empty"));
  EXPECT_THAT(errorIn(edited("/events/0/user_frame", 3)), HasSubstr("past the end"));
  EXPECT_THAT(errorIn(edited("/events", nullptr)), HasSubstr("events is missing"));
}

TEST(MapJson, SchemaNamesEveryFieldThatIsWritten) {
  const Workspace workspace;
  if (workspace.shell("/usr/bin/python3 -c 'import jsonschema'").status != 0)
    GTEST_SKIP() << "python3-jsonschema is not installed";
  Json schema = Json::parse(readFile(VRAMSCOPE_SOURCE_DIR "/schemas/map.schema.json"));
  const std::function<void(Json&)> forbidOthers = [&](Json& node) {
    if (!node.is_object()) return;
    for (Json& child : node) forbidOthers(child);
    if (node.contains("properties")) node["additionalProperties"] = false;
  };
  forbidOthers(schema);
  workspace.write("schema.json", schema.dump());
  workspace.write("good.json", mapToJson(sampleMap()));
  workspace.write("bad.json", edited("/events/0/phase", "often"));
  workspace.must(R"(cp -r "$SOURCE/fixtures/prover" .
    vramscope map prover --format json -o open.json
    vramscope map prover --format json -o sized.json --scenario prover/scenarios/batch.toml)");
  EXPECT_THAT(workspace.shell("/usr/bin/python3 -m jsonschema -i good.json -i open.json "
                              "-i sized.json schema.json"),
              Exits(0, ""));
  EXPECT_THAT(workspace.shell("/usr/bin/python3 -m jsonschema -i bad.json schema.json"),
              Exits(1, "often"));
}

}  // namespace
}  // namespace vramscope::test
