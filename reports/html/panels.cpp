#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include "analyzer/json/names.h"
#include "reports/explanation.h"
#include "reports/html/parts.h"
#include "reports/html_text.h"
#include "reports/wording.h"

namespace vramscope::html {
namespace {

using namespace doc;

/// The lines around a place, with its own marked; nothing if the file cannot be read.
std::string excerpt(SourceLines& source, const Location& at, unsigned around = 2) {
  constexpr size_t kLongestLine = 240;
  if (!source.line(at)) return "";
  std::map<unsigned, std::string> lines;
  size_t indent = SIZE_MAX;
  for (unsigned number = at.line - std::min(at.line, around); number <= at.line + around; ++number)
    if (const std::optional<std::string> line = source.line({at.file, number})) {
      lines[number] = line->substr(0, kLongestLine);
      indent = std::min(indent, lines[number].find_first_not_of(" \t"));
    }
  std::string out = "<pre class=\"source\">";
  for (const auto& [number, line] : lines)
    out += llvm::formatv("<{0} data-line=\"{1}\">{2}\n</{0}>", number == at.line ? "mark" : "span",
                         number, escape(llvm::StringRef(line).substr(indent)));
  return out + "</pre>\n";
}

std::string fullPlace(const Location& at) {
  return at.line == 0 ? at.file : at.file + ":" + std::to_string(at.line);
}

/// `terms` are what a search finds it by, besides the text that the page shows.
std::string panel(const std::string& anchor, const std::set<std::string>& terms,
                  const std::string& content) {
  return "<template data-panel=\"" + escape(anchor) + "\" data-terms=\"" +
         escape(llvm::join(terms, " ")) + "\">" + content + "</template>\n";
}

std::string eventPanel(const MapView& view, const Event& event, SourceLines& source) {
  std::set<std::string> terms{event.variable};
  std::string out = toHtml({eventHeading(event)}) + excerpt(source, event.userLine().at) +
                    toHtml(eventFacts(view, event)) + toHtml({Heading{3, "The call path"}});
  for (const Frame& frame : event.path) {
    terms.insert(fullPlace(frame.at));
    const Text where = join({code(fullPlace(frame.at)), code(frame.function)}, " in ");
    out += toHtml({Paragraph{where + (frame.startsThread ? ", which starts a thread" : "")}}) +
           excerpt(source, frame.at, 0);
  }
  return panel("event-" + event.id, terms, out);
}

std::string findingPanel(const MapView& view, const Finding& finding, SourceLines& source) {
  const std::string& anchor = view.anchorOf(finding);
  std::set<std::string> terms{fullPlace(finding.at)};
  std::string out =
      toHtml({Heading{2, std::string(nameOf(finding.level)) + ": " + finding.rule},
              Paragraph{
                  join({code(fullPlace(finding.at)), prose(asSentence(finding.message))}, ": ")}}) +
      excerpt(source, finding.at);
  if (!finding.fix.empty()) out += toHtml({Paragraph{strong("Fix:") + " " + prose(finding.fix)}});
  size_t index = 0;
  const auto addSteps = [&](const std::string& title, const auto& steps) {
    if (steps.empty()) return;
    out += toHtml({Heading{3, title}});
    for (const auto& step : steps) {
      terms.insert(fullPlace(step.at));
      out += "<section data-step=\"" + escape(stepAnchor(anchor, index++)) + "\">" +
             toHtml({Paragraph{join({code(fullPlace(step.at)), prose(step.message)}, ": ")}}) +
             excerpt(source, step.at) + "</section>\n";
    }
  };
  addSteps("The steps that lead there", finding.related);
  addSteps("Other places with the same cause", finding.places);
  return panel(anchor, terms, out);
}

}  // namespace

std::string panels(const MapView& view, const ReportOptions& options) {
  SourceLines source(options);
  std::string out;
  std::set<std::string_view> concerned;
  for (const Finding& finding :
       llvm::concat<const Finding>(view.map().findings, view.map().accepted)) {
    out += findingPanel(view, finding, source);
    concerned.insert(finding.event);
    for (const Symptom& place : finding.places) concerned.insert(place.event);
  }
  for (const Event& event : view.map().events) {
    const bool inTables =
        happens(event) && (event.op == Op::Copy || event.op == Op::Sync || event.blocking);
    if (takesMemory(event) || inTables || concerned.contains(event.id))
      out += eventPanel(view, event, source);
  }
  return out;
}

}  // namespace vramscope::html
