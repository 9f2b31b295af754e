// Findings, and those that an `allow` comment accepts.

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "analyzer/json/names.h"
#include "reports/audit/sections.h"
#include "reports/wording.h"

namespace vramscope::audit {
namespace {

using namespace doc;

void addDefect(Document& out, const MapView& view, const Finding& finding) {
  constexpr size_t kStepsInView = 4;
  out.emplace_back(Paragraph{strong(std::string(nameOf(finding.level)) + ": " + finding.rule) +
                             " at " + code(view.place(finding.at)) + ". " +
                             prose(asSentence(finding.message)) +
                             (finding.fix.empty() ? Text() : " Fix: " + prose(finding.fix))});
  if (!finding.places.empty()) {
    constexpr size_t kPlacesInView = 12;
    std::vector<Text> places;
    places.reserve(finding.places.size());
    for (const Symptom& place : finding.places) places.push_back(code(view.place(place.at)));
    out.emplace_back(Paragraph{"The same cause, " + finding.cause + ", shows at " +
                               series(places, kPlacesInView) + "."});
    if (places.size() > kPlacesInView)
      out.emplace_back(Folded{"All " + counted(places.size(), "further place"),
                              {Paragraph{series(places)}},
                              /*optional=*/true});
  }
  List steps{{}, /*numbered=*/true};
  for (const Step& step : finding.related)
    steps.items.push_back(join({code(view.place(step.at)), prose(step.message)}, ": "));
  if (steps.items.size() <= kStepsInView)
    out.emplace_back(std::move(steps));
  else
    out.emplace_back(Folded{"The " + counted(steps.items.size(), "step") + " that lead there",
                            {steps},
                            /*optional=*/true});
}

void addDefects(Document& out, const MapView& view) {
  constexpr size_t kInView = 10;
  Folded rest;
  size_t defects = 0;
  for (const Level level : {Level::Error, Level::Warning})
    for (const Finding& finding : view.map().findings)
      if (finding.level == level) addDefect(defects++ < kInView ? out : rest.body, view, finding);
  if (defects == 0) out.emplace_back(Paragraph{"No errors and no warnings."});
  if (defects <= kInView) return;
  rest.summary = counted(defects - kInView, "more finding");
  out.emplace_back(std::move(rest));
}

void addNotes(Document& out, const MapView& view) {
  Table table{{{"Where"}, {"Note"}, {"Rule"}}};
  std::map<std::string, size_t> byRule;
  for (const Finding& finding : view.map().findings) {
    if (finding.level != Level::Note) continue;
    ++byRule[finding.rule];
    Row row{{code(view.place(finding.at)), prose(finding.message), finding.rule}, finding.event};
    if (!finding.places.empty()) {
      row = {{counted(finding.places.size() + 1, "place"), finding.cause, finding.rule}, "", {row}};
      for (const Symptom& place : finding.places)
        row.parts.push_back(
            {{code(view.place(place.at)), prose(place.message), finding.rule}, place.event});
    }
    table.rows.push_back(std::move(row));
  }
  std::vector<std::string> totals;
  totals.reserve(byRule.size());
  for (const auto& [rule, count] : byRule) totals.push_back(withCommas(count) + " " + rule);
  out.emplace_back(Folded{"Notes: " + llvm::join(totals, ", "), {table}, /*optional=*/true});
}

void addAccepted(Document& out, const MapView& view) {
  if (view.map().accepted.empty()) return;
  Table table{{{"Rule"}, {"Where"}, {"Finding"}, {"Reason given"}}};
  for (const Finding& finding : view.map().accepted)
    table.rows.push_back(
        {{finding.rule, code(view.place(finding.at)), prose(finding.message), finding.reason},
         finding.event});
  out.emplace_back(Heading{3, "Accepted on purpose"});
  out.emplace_back(std::move(table));
}

}  // namespace

void addRegistrations(Document& out, const MapView& view, const ReportOptions& options) {
  const Map& map = view.map();
  std::set<Location> sites;
  for (const Event& event : map.events)
    if (event.op == Op::Pin) sites.insert(event.userLine().at);
  const bool copies = std::ranges::count(map.events, Op::Copy, &Event::op) != 0;
  if (sites.empty() && !copies) return;
  out.emplace_back(Heading{2, "Registered host memory"});
  const char* const caveat = map.coverage.complete ? "" : "In the code that was understood: ";
  if (sites.empty()) {
    out.emplace_back(Paragraph{caveat + Text("Nothing calls ") + code("cudaHostRegister") +
                               ", so nothing can be left registered."});
    return;
  }

  const auto verdict = [&](const std::string& rule, const char* clean) -> Text {
    if (options.rulesOff.contains(rule)) return code(rule) + " is off.";
    const auto count = std::ranges::count(map.findings, rule, &Finding::rule) +
                       std::ranges::count(map.accepted, rule, &Finding::rule);
    if (count == 0) return clean;
    return strong(counted(count, "finding")) + " of " + code(rule) + " below.";
  };
  std::vector<Text> places;
  places.reserve(sites.size());
  for (const Location& at : sites) places.push_back(code(view.place(at)));
  out.emplace_back(
      Paragraph{caveat + Text("Host memory is registered at ") + series(places, 8) + "."});
  out.emplace_back(
      List{{verdict("missing-unregister",
                    "No way out, errors and exceptions included, loses a registration."),
            verdict("stale-registration",
                    "Nothing is freed, resized or registered again while it is registered.")}});
}

std::string findingTotals(const Map& map) {
  std::vector<std::string> parts;
  for (const Level level : {Level::Error, Level::Warning, Level::Note})
    if (const auto count = std::ranges::count(map.findings, level, &Finding::level); count > 0)
      parts.push_back(counted(count, nameOf(level)));
  return parts.empty() ? "no findings" : llvm::join(parts, ", ");
}

void addFindings(Document& out, const MapView& view) {
  if (view.map().findings.empty() && view.map().accepted.empty()) return;
  out.emplace_back(Heading{2, "Findings"});
  addDefects(out, view);
  addNotes(out, view);
  addAccepted(out, view);
}

}  // namespace vramscope::audit
