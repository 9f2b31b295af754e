// One page that needs no network: the audit, an explanation of each event, and the chart's data.

#include <algorithm>
#include <array>

#include "reports/audit/sections.h"
#include "reports/html/parts.h"
#include "reports/html_text.h"
#include "support/resources.h"

namespace vramscope {
namespace {

/// They share one scope, and the last starts the others.
constexpr std::array kScripts = {"elements", "stack", "lanes", "chart", "tables",
                                 "search",   "panel", "links", "start"};

/// The data of the page's charts, as JSON that cannot end the script element that holds it.
std::string timelinesScript(const MapView& view, const doc::Document& page) {
  Json timelines = Json::object();
  for (const doc::Block& block : page)
    if (const auto* chart = std::get_if<doc::Chart>(&block))
      timelines[std::to_string(chart->entry)] =
          html::chartData(view, view.map().entries[chart->entry]);
  std::string out = R"(<script type="application/json" id="timelines">)";
  for (const char c : dumpJson(timelines)) {
    if (c == '<')
      out += "\\u003c";
    else
      out += c;
  }
  return out + "</script>\n";
}

/// The project's name comes first, since a tab shows little more than that.
std::string titleOf(const Map& map, const ReportOptions& options) {
  const std::string& name = map.profile.empty() ? options.projectName : map.profile;
  return name.empty() ? "GPU memory map" : name + ": GPU memory map";
}

/// The first chart, with its caption, goes between the verdict and the first section.
doc::Document withChartFirst(doc::Document page) {
  const auto chart = std::ranges::find_if(
      page, [](const doc::Block& block) { return std::holds_alternative<doc::Chart>(block); });
  if (chart == page.end()) return page;
  const auto section = std::find_if(page.begin() + 1, chart, [](const doc::Block& block) {
    return std::holds_alternative<doc::Heading>(block);
  });
  std::rotate(section, chart - 1, chart + 1);
  return page;
}

}  // namespace

std::string htmlReport(const Map& map, const ReportOptions& options) {
  const MapView view(map);
  std::string out = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
)";
  out += "<title>" + html::escape(titleOf(map, options)) + "</title>\n";
  out.append("<style>\n").append(resource("html/report.css")).append("</style>\n</head>\n<body>\n");
  const doc::Document page = withChartFirst(audit::compose(view, options));
  out += R"(<header>
<input id="search" type="search" placeholder="Search variables and files" aria-label="Search variables and files">
<output id="matches" for="search"></output>
<select id="sections" aria-label="Go to a section"><option value="">Sections</option></select>
</header>
)";
  out += "<main>\n" + doc::toHtml(page) + "</main>\n";
  out += R"(<aside id="panel" aria-label="Details" tabindex="-1" hidden>
<button type="button">Close</button><div></div>
</aside>
)";
  out += html::panels(view, options) + timelinesScript(view, page) + "<script>\n";
  for (const std::string name : kScripts) out.append(resource("html/" + name + ".js"));
  out += "</script>\n";
  return out + "</body>\n</html>\n";
}

}  // namespace vramscope
