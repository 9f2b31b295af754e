// Findings in the form that compilers print and editors parse.

#include <llvm/Support/FormatVariadic.h>

#include "analyzer/json/names.h"
#include "reports/audit/sections.h"
#include "reports/map_reports.h"
#include "reports/source_lines.h"
#include "reports/terminal.h"
#include "reports/wording.h"

namespace vramscope {
namespace {

using terminal::Color;

Color colorOf(Level level) {
  if (level == Level::Error) return Color::Red;
  return level == Level::Warning ? Color::Magenta : Color::Cyan;
}

std::string positionOf(const Location& at) {
  if (at.file.empty()) return "vramscope";
  std::string text = at.file;
  if (at.line != 0) text += ":" + std::to_string(at.line);
  if (at.line != 0 && at.column != 0) text += ":" + std::to_string(at.column);
  return text;
}

class Printer {
 public:
  explicit Printer(const ReportOptions& options) : color_(options.color), source_(options) {}

  void diagnostic(const Location& at, Level level, const std::string& message) {
    out_ += terminal::paint(positionOf(at) + ":", Color::Bold, color_) + " " +
            terminal::paint(std::string(nameOf(level)) + ":", colorOf(level), color_) + " " +
            terminal::printable(message) + "\n";
  }

  /// A note takes one line: a lock region has dozens, and they are not defects.
  void finding(const Finding& finding) {
    diagnostic(finding.at, finding.level, finding.message + " [" + finding.rule + "]");
    if (finding.level == Level::Note) return places(finding);
    quote(finding.at);
    for (const Step& step : finding.related) {
      diagnostic(step.at, Level::Note, step.message);
      if (step.at != finding.at) quote(step.at);
    }
    if (!finding.fix.empty())
      out_ += "  " + terminal::paint("fix:", Color::Green, color_) + " " +
              terminal::printable(finding.fix) + "\n";
    places(finding);
  }

  const std::string& text() const { return out_; }

 private:
  /// The other places of a cause, a line for each file.
  void places(const Finding& finding) {
    if (finding.places.empty()) return;
    out_ += "  the same cause, " + terminal::printable(finding.cause) + ", at " +
            counted(finding.places.size(), "more place") + ":";
    const std::string* file = nullptr;
    for (const Symptom& place : finding.places) {
      out_ += file != nullptr && *file == place.at.file
                  ? ", "
                  : "\n    " + terminal::printable(place.at.file) + ":";
      out_ += std::to_string(place.at.line);
      file = &place.at.file;
    }
    out_ += "\n";
  }

  void quote(const Location& at) {
    constexpr size_t kLongestLine = 240;
    const std::optional<std::string> line = source_.line(at);
    if (!line || line->size() > kLongestLine) return;
    out_ += llvm::formatv("{0,5} | {1}\n", at.line, terminal::printable(*line));
    if (at.column == 0 || at.column > line->size()) return;
    const size_t indent = terminal::width(std::string_view(*line).substr(0, at.column - 1));
    out_ +=
        "      | " + std::string(indent, ' ') + terminal::paint("^", Color::Green, color_) + "\n";
  }

  bool color_;
  SourceLines source_;
  std::string out_;
};

}  // namespace

std::string lintText(const Map& map, const ReportOptions& options) {
  Printer printer(options);
  for (const Finding& finding : map.findings) printer.finding(finding);
  for (const Finding& finding : map.accepted)
    printer.diagnostic(finding.at, Level::Note, "accepted " + finding.rule + ": " + finding.reason);
  for (const Gap& gap : map.coverage.gaps)
    printer.diagnostic(gap.at, gap.kind == GapKind::Parse ? Level::Error : Level::Note,
                       "not understood: " + gap.message);
  size_t summaries = 0;
  for (const Approximation& one : map.coverage.approximations) {
    summaries += one.kind == Shortcut::Summary ? 1 : 0;
    if (one.direction != Bias::Wider)
      printer.diagnostic(one.at, Level::Note, "not looked at: " + one.message);
  }

  std::string totals = audit::findingTotals(map);
  if (!map.accepted.empty()) totals += "; " + withCommas(map.accepted.size()) + " accepted";
  if (!map.coverage.gaps.empty())
    totals += "; " + counted(map.coverage.gaps.size(), "place") + " not understood";
  if (summaries > 0)
    totals += "; the later turns of " + counted(summaries, "loop") + " were checked as one";
  return printer.text() + asSentence(totals) + "\n";
}

}  // namespace vramscope
