#include "reports/map_reports.h"
#include "tests/reports/sample_map.h"
#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

const std::string kHostile = "</script><script>document.title='broken'</script>|\"";

std::string page() {
  Map map = sampleMap();
  eventOf(map, "d_cache").variable = kHostile;
  map.peak.cards = {{0, map.peak.device, {.bytes = 13 * kGiB}}};
  return htmlReport(map, {.readSource = [](const std::string&) {
                      return std::string(19, '\n') + "d_work = acquire<Fr>(n);";
                    }});
}

TEST(Html, NeedsNoOtherFile) {
  EXPECT_THAT(page(), Not(ContainsRegex("(src|href)=|@import|url\\(")));
}

TEST(Html, OpensWithTheChart) { EXPECT_LT(page().find("<figure"), page().find("<h2")); }

TEST(Html, NamesStayText) {
  EXPECT_THAT(page(), Not(HasSubstr("<script>document.title")));
  EXPECT_THAT(page(), HasSubstr("&lt;/script&gt;&lt;script&gt;"));
}

/// Opens the page in headless Chromium, and returns what `script` then hands to `say`.
std::string inBrowser(const Workspace& workspace, const std::string& script) {
  workspace.write("page.html", page() + R"(<pre id="said"></pre><script>
    const say = (text) => document.getElementById("said").append(`${text}\n`);
    const all = (selector, within = document) => [...within.querySelectorAll(selector)];
    const click = (element) => element.dispatchEvent(new MouseEvent("click", {bubbles: true}));
  )" + script + "</script>");
  const std::string dom = workspace.must(R"(
    flags=(--headless --disable-gpu --no-first-run --disable-background-networking
           --disable-component-update --disable-sync --user-data-dir=profile)
    ((EUID == 0)) && flags+=(--no-sandbox)
    timeout 120 chromium "${flags[@]}" --dump-dom "file://$PWD/page.html")");
  const size_t start = dom.find("<pre id=\"said\">");
  return dom.substr(start, dom.find("</pre>", start) - start);
}

TEST(Html, WorksInABrowser) {
  const Workspace workspace;
  if (workspace.shell("command -v chromium").status != 0)
    GTEST_SKIP() << "chromium is not installed";
  const std::string said = inBrowser(workspace, R"js(
    say(`title: ${document.title}; locks: ${all("svg .lock").length}`);
    say(all("svg text").map((label) => label.textContent).join("; "));
    const [cache, work] = all("svg .block").map((block) => block.getBBox());
    say(`ratio: ${Math.round(work.height / cache.height)}; stacked: ${work.y < cache.y}`);

    click(document.querySelector("polygon[data-event=d_work]"));
    say(document.querySelector("#panel:not([hidden])").textContent);

    const table = all("table").find((next) => next.textContent.includes("Host side"));
    const total = all("th", table).find((header) => header.textContent === "Total");
    for (const order of ["up", "down"]) {
      click(total);
      say(`${order}: ${all("tbody tr", table).map((row) => row.dataset.event)}`);
    })js");
  EXPECT_THAT(said, HasAll("title: GPU memory map; locks: 1", "ratio: 2; stacked: true",
                           "footprint about 13 GiB, for 12 GiB requested"));
  EXPECT_THAT(said, HasAll("src/prove.cu:20", "acquire&lt;Fr&gt;(n)", "bytes = domain_size * 32"));
  EXPECT_THAT(said, HasAll("up: d_witness,d_points", "down: d_points,d_witness"));
}

}  // namespace
}  // namespace vramscope::test
