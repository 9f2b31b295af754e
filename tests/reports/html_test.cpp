#include "reports/html/parts.h"
#include "reports/map_reports.h"
#include "tests/reports/sample_map.h"
#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

const std::string kHostile = "</script><script>document.title='broken'</script>|\"";

/// The sample, with a name that is markup, tables that fold, and blocks that are idle at times.
Map pageMap() {
  Map map = sampleMap();
  eventOf(map, "d_cache").variable = kHostile;
  map.peak.cards = {{0, map.peak.device, {.bytes = 13 * kGiB}}};
  map.entries.back().schedule = {{"d_cache", 4 * kGiB, 10, 90, 10, 90},
                                 {"d_work", 8 * kGiB, 20, 60, 30, 40}};
  Event table = eventOf(map, "table");
  table.size = {.expr = "1024", .bytes = 1024};
  table.path[table.userFrame] = {{"src/deep/roots.cu", 4, 1}, "Roots::Roots"};
  for (int i = 0; i < 4; ++i) {
    table.id = table.variable = "roots" + std::to_string(i);
    map.events.push_back(table);
  }
  return map;
}

/// Each line of every file names itself.
std::string page(const Map& map = pageMap()) {
  return htmlReport(map, {.readSource = [](const std::string& file) {
                      std::string text;
                      for (int line = 1; line < 50; ++line)
                        text += "  acquire<Fr>(" + std::to_string(line) + "); // " + file +
                                std::string(60, '.') + "\n";
                      return text;
                    }});
}

TEST(Html, NeedsNoOtherFile) {
  EXPECT_THAT(page(), Not(ContainsRegex("src=|href=\"[^#]|@import|url\\(")));
}

TEST(Html, OpensWithTheChart) { EXPECT_LT(page().find("<figure"), page().find("<h2")); }

TEST(Html, NamesStayText) {
  Map map = pageMap();
  map.profile = map.findings[0].at.file = map.findings[0].related[0].message = kHostile;
  EXPECT_THAT(page(map), Not(HasSubstr("<script>document.title")));
  EXPECT_THAT(page(map), HasSubstr("&lt;/script&gt;&lt;script&gt;"));
}

TEST(Html, AUseInsideALockIsDrawnInsideIt) {
  Map map = sampleMap();
  Entry& entry = map.entries.back();
  entry.timeline = {4, {{"d_work", kGiB, 0, 3}}, {{"gpu_lock", 1, 2}}};
  entry.schedule = {{"d_work", kGiB, 10, 90, 40, 50}};
  eventOf(map, "d_work").firstUse = eventOf(map, "d_witness").path;
  eventOf(map, "d_work").lastUse = eventOf(map, "d_points").path;
  const Json chart = html::chartData(MapView(map), entry);
  EXPECT_GT(chart["blocks"][0]["busyFrom"], chart["locks"][0]["begin"]);
  EXPECT_EQ(chart["blocks"][0]["busyUntil"], chart["locks"][0]["end"]);
  EXPECT_GT(chart["blocks"][0]["end"], chart["locks"][0]["end"]);
}

TEST(Html, WorksInABrowser) {
  const Workspace workspace;
  if (workspace.shell("command -v chromium && command -v node").status != 0)
    GTEST_SKIP() << "chromium or node is not installed";
  Map map = pageMap();
  workspace.write("page.html", page(map));
  map.entries.back().timeline.blocks.back().bytes.reset();
  workspace.write("unknown.html", page(map));
  const Outcome outcome =
      workspace.shell(R"(timeout 120 node "$SOURCE/tests/reports/browser/page_test.js")");
  EXPECT_EQ(outcome.status, 0) << outcome;
}

}  // namespace
}  // namespace vramscope::test
