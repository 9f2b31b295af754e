// One page that needs no network: the audit, an explanation of each event, and the chart's data.

#include <algorithm>

#include "analyzer/json/values.h"
#include "reports/audit/sections.h"
#include "reports/explanation.h"
#include "reports/html_text.h"
#include "reports/map_reports.h"
#include "support/resources.h"

namespace vramscope {
namespace {

/// In the shape of the Timeline type of data/html/report.js.
Json timelineData(const MapView& view, const Entry& entry) {
  Json blocks = Json::array();
  for (const Lifetime& block : entry.timeline.blocks) {
    const Event* event = view.find(block.event);
    if (event == nullptr) continue;
    blocks.push_back({{"event", block.event},
                      {"label", event->variable.empty() ? event->api : event->variable},
                      {"phase", view.phaseName(event->phase)},
                      {"once", event->phase != Phase::PerCall},
                      {"pinned", event->space == Space::Pinned},
                      {"atPeak", isAtKnownPeak(entry.firstCall.device, block.event)},
                      {"bytes", toJson(block.bytes)},
                      {"card", block.card},
                      {"begin", block.begin},
                      {"end", block.end.value_or(entry.timeline.steps)}});
  }
  Json locks = Json::array();
  for (const LockSpan& span : entry.timeline.locks)
    locks.push_back({{"name", span.name}, {"begin", span.begin}, {"end", span.end}});
  // A footprint is that of the whole map, and belongs over the entry that sets the peak.
  Json cards = Json::array();
  for (const CardPeak& card : view.map().peak.cards)
    if (card.footprint.bytes && card.device.bytes &&
        llvm::any_of(card.device.live, [&](const std::string& id) {
          const Event* event = view.find(id);
          return event != nullptr && event->entry == entry.name && event->program == entry.program;
        }))
      cards.push_back({{"card", card.card.value_or(0)},
                       {"requested", *card.device.bytes},
                       {"footprint", *card.footprint.bytes}});
  return {{"steps", entry.timeline.steps},
          {"blocks", std::move(blocks)},
          {"locks", std::move(locks)},
          {"cards", std::move(cards)}};
}

/// JSON that cannot end the script element that holds it.
std::string timelinesScript(const MapView& view) {
  Json timelines = Json::array();
  for (const Entry& entry : view.map().entries) timelines.push_back(timelineData(view, entry));
  std::string out = R"(<script type="application/json" id="timelines">)";
  for (const char c : dumpJson(timelines)) {
    if (c == '<')
      out += "\\u003c";
    else
      out += c;
  }
  return out + "</script>\n";
}

std::string explanations(const MapView& view, const ReportOptions& options) {
  SourceLines source(options);
  std::string out;
  for (const Event& event : view.map().events) {
    const bool inTables =
        takesMemory(event) ||
        (happens(event) && (event.op == Op::Copy || event.op == Op::Sync || event.blocking));
    if (!inTables) continue;
    out += "<template data-explains=\"" + html::escape(event.id) + "\">" +
           doc::toHtml(explainEvent(view, event, source)) + "</template>\n";
  }
  return out;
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
<title>GPU memory map</title>
)";
  out.append("<style>\n").append(resource("html/report.css")).append("</style>\n</head>\n<body>\n");
  out += "<main>\n" + doc::toHtml(withChartFirst(audit::compose(view, options))) + "</main>\n";
  out += R"(<aside id="panel" hidden><button type="button">Close</button><div></div></aside>)";
  out += "\n" + explanations(view, options) + timelinesScript(view);
  out.append("<script>\n").append(resource("html/report.js")).append("</script>\n");
  return out + "</body>\n</html>\n";
}

}  // namespace vramscope
