// Findings, and those that an `allow` comment accepts.

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include <algorithm>
#include <utility>

#include "analyzer/json/names.h"
#include "reports/audit/sections.h"
#include "reports/wording.h"

namespace vramscope::audit {
namespace {

using namespace doc;

/// A step that only leads from one function into the next.
bool isCall(const Step& step) {
  static const llvm::Regex kCall("^[^ ]+ (calls|starts a thread in) [^ ]+$");
  return kCall.match(step.message);
}

/// Each step that says something, after the places of the calls that lead to it.
List stepsList(const MapView& view, const Finding& finding) {
  List steps{{}, /*numbered=*/true};
  std::vector<Text> places;
  const Location* previous = nullptr;
  for (const auto [index, step] : llvm::enumerate(finding.related)) {
    const bool sameFile = !places.empty() && previous->file == step.at.file;
    places.push_back(
        linked(code(sameFile ? ":" + std::to_string(step.at.line) : view.place(step.at)),
               stepAnchor(view.anchorOf(finding), index)));
    previous = &step.at;
    if (isCall(step) && index + 1 < finding.related.size()) continue;
    steps.items.push_back(
        join({join(std::exchange(places, {}), " › "), prose(step.message)}, ": "));
  }
  return steps;
}

Text placeText(const MapView& view, const Finding& finding) {
  return linked(code(view.place(finding.at)), view.anchorOf(finding));
}

/// A finding's further places are numbered after its steps.
Text placeText(const MapView& view, const Finding& finding, size_t place) {
  return linked(code(view.place(finding.places[place].at)),
                stepAnchor(view.anchorOf(finding), finding.related.size() + place));
}

Item defectItem(const MapView& view, const Finding& finding) {
  constexpr size_t kPlacesInView = 12;
  Document out{Paragraph{strong(std::string(nameOf(finding.level)) + ": " + finding.rule) + " at " +
                         placeText(view, finding) + ". " + prose(asSentence(finding.message)) +
                         (finding.fix.empty() ? Text() : " Fix: " + prose(finding.fix))}};
  std::vector<Text> places;
  for (size_t i = 0; i < finding.places.size(); ++i) places.push_back(placeText(view, finding, i));
  if (!places.empty())
    out.emplace_back(Paragraph{"The same cause, " + finding.cause + ", shows at " +
                               series(places, kPlacesInView) + "."});
  if (places.size() > kPlacesInView)
    out.emplace_back(Folded{"All " + counted(places.size(), "further place"),
                            {Paragraph{series(places)}},
                            InMarkdown::IfRoom});
  constexpr size_t kStepsInView = 4;
  if (List steps = stepsList(view, finding); steps.items.size() <= kStepsInView)
    out.emplace_back(std::move(steps));
  else
    out.emplace_back(
        Folded{"The " + counted(steps.items.size(), "step") + " to the " + finding.rule,
               {steps},
               InMarkdown::IfRoom});
  return {std::move(out), view.anchorOf(finding)};
}

void addDefects(Document& out, const MapView& view) {
  constexpr size_t kInView = 10;
  Folded rest;
  size_t defects = 0;
  for (const Finding* finding : rankedDefects(view))
    (defects++ < kInView ? out : rest.body).emplace_back(defectItem(view, *finding));
  if (defects == 0) out.emplace_back(Paragraph{"No errors and no warnings."});
  if (defects <= kInView) return;
  rest.summary = counted(defects - kInView, "more finding");
  out.emplace_back(std::move(rest));
}

/// The audit's tables of allocations, copies and syncs say all that such a note does.
bool isInTables(const Finding& note) { return note.rule.ends_with("-under-lock"); }

Folded notesFold(const MapView& view, const std::vector<const Finding*>& notes, InMarkdown shown) {
  Table table{{{"Where"}, {"Note"}, {"Rule"}}};
  std::map<std::string, size_t> byRule;
  for (const Finding* note : notes) {
    ++byRule[note->rule];
    Row row{{placeText(view, *note), prose(note->message), note->rule}, note->event};
    if (!note->places.empty()) {
      row = {{counted(note->places.size() + 1, "place"), note->cause, note->rule}, "", {row}};
      for (const auto [index, place] : llvm::enumerate(note->places))
        row.parts.push_back(
            {{placeText(view, *note, index), prose(place.message), note->rule}, place.event});
    }
    table.rows.push_back(std::move(row));
  }
  std::vector<std::string> totals;
  totals.reserve(byRule.size());
  for (const auto& [rule, count] : byRule) totals.push_back(withCommas(count) + " " + rule);
  return {"Notes: " + llvm::join(totals, ", "), {table}, shown};
}

void addAccepted(Document& out, const MapView& view) {
  if (view.map().accepted.empty()) return;
  Table table{{{"Rule"}, {"Where"}, {"Finding"}, {"Reason given"}}};
  for (const Finding& finding : view.map().accepted)
    table.rows.push_back(
        {{finding.rule, placeText(view, finding), prose(finding.message), finding.reason},
         finding.event});
  out.emplace_back(Heading{3, "Accepted on purpose"});
  out.emplace_back(std::move(table));
}

void addSection(Document& out, const MapView& view, bool hasTables) {
  if (view.map().findings.empty() && view.map().accepted.empty()) return;
  out.emplace_back(Heading{2, "Findings"});
  addDefects(out, view);
  std::vector<const Finding*> notes;
  std::vector<const Finding*> inTables;
  for (const Finding& finding : view.map().findings)
    if (finding.level == Level::Note)
      (hasTables && isInTables(finding) ? inTables : notes).push_back(&finding);
  out.emplace_back(notesFold(view, notes, InMarkdown::IfRoom));
  if (!inTables.empty())
    out.emplace_back(Paragraph{counted(inTables.size(), "note marks", "notes mark") +
                               " the lines that allocate, copy pageable memory or sync inside a "
                               "lock. The tables above have those lines."});
  out.emplace_back(notesFold(view, inTables, InMarkdown::Never));
  addAccepted(out, view);
}

}  // namespace

std::string findingTotals(const Map& map) {
  std::vector<std::string> parts;
  for (const Level level : {Level::Error, Level::Warning, Level::Note})
    if (const auto count = std::ranges::count(map.findings, level, &Finding::level); count > 0)
      parts.push_back(counted(count, nameOf(level)));
  return parts.empty() ? "no findings" : llvm::join(parts, ", ");
}

void addFindings(Document& out, const MapView& view) { addSection(out, view, /*hasTables=*/true); }

void addAllFindings(Document& out, const MapView& view) {
  addSection(out, view, /*hasTables=*/false);
}

}  // namespace vramscope::audit
