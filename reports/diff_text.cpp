#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/raw_ostream.h>

#include <algorithm>

#include "reports/diff_reports.h"
#include "reports/distinct_changes.h"
#include "reports/terminal.h"
#include "reports/wording.h"
#include "support/text.h"

namespace vramscope {
namespace {

using Color = llvm::raw_ostream::Colors;

std::string peakText(const Peak& peak) {
  if (peak.atMost == peak.atLeast) return formatBytes(peak.atLeast);
  if (peak.atMost)
    return "between " + formatBytes(peak.atLeast) + " and " + formatBytes(*peak.atMost);
  return peak.atLeast == 0 ? "unknown" : "at least " + formatBytes(peak.atLeast);
}

std::string guardedText(const gate::Verdict& verdict) {
  return verdict.locks.empty() ? "any lock" : "`" + llvm::join(verdict.locks, "` or `") + "`";
}

void printLine(llvm::raw_ostream& out, const Location& at, std::string_view label, Color color,
               const std::string& message) {
  if (!at.file.empty())
    out << terminal::printable(at.file) << ':' << at.line << ':' << at.column << ": ";
  out.changeColor(color, /*Bold=*/true) << label << ": ";
  out.resetColor() << terminal::printable(message) << '\n';
}

void printChange(llvm::raw_ostream& out, const gate::Change& change) {
  std::string message = change.message + " [" + std::string(gate::nameOf(change.kind)) + "]";
  if (!change.accepted.empty()) message += " accepted: " + change.accepted;
  if (!change.fails) return printLine(out, change.site.at, "note", Color::CYAN, message);
  printLine(out, change.site.at, "error", Color::RED, message);
  if (!change.event) return;
  for (const Frame& frame : change.event->path)
    out << "    " << terminal::printable(frame.at.file) << ':' << frame.at.line << " in "
        << terminal::printable(frame.function) << '\n';
}

}  // namespace

std::string diffSummary(const gate::Verdict& verdict) {
  const auto failing = std::ranges::count_if(distinctChanges(verdict), &gate::Change::fails);
  const bool accepts = llvm::any_of(
      verdict.changes, [](const gate::Change& change) { return !change.accepted.empty(); });
  switch (verdict.outcome) {
    case gate::Outcome::Failed:
      return std::to_string(failing) + (failing == 1 ? " change fails" : " changes fail") +
             " the gate.";
    case gate::Outcome::Undecided: return "The gate cannot decide, so it does not pass.";
    case gate::Outcome::Passed: break;
  }
  return "No new allocation inside " + guardedText(verdict) +
         (accepts ? ", but for those accepted." : ".");
}

std::string diffPeak(const gate::Verdict& verdict) {
  const Peak& before = verdict.peakBefore;
  const Peak& after = verdict.peakAfter;
  const std::vector<std::string>& missing = after.missing.empty() ? before.missing : after.missing;
  // Naming the inputs holds whether or not a scenario has set others.
  const std::string advice =
      missing.empty()
          ? "."
          : "; set `" + missing.front() + "`" +
                (missing.size() > 1 ? " and " + counted(missing.size() - 1, "more input") : "") +
                " for exact figures.";
  if (peakText(before) == "unknown" && peakText(after) == "unknown")
    return "Peak device memory: not known" + advice;
  std::string sentence =
      "Peak device memory: " + peakText(before) + " before, " + peakText(after) + " after";
  if (!before.bytes || !after.bytes) return sentence + advice;
  if (*after.bytes > *before.bytes)
    sentence += " (+" + formatBytes(*after.bytes - *before.bytes) + ")";
  if (*after.bytes < *before.bytes)
    sentence += " (-" + formatBytes(*before.bytes - *after.bytes) + ")";
  return sentence + ".";
}

std::string diffText(const gate::Verdict& verdict, bool color) {
  std::string text;
  llvm::raw_string_ostream out(text);
  out.enable_colors(color);
  for (const gate::Change& change : distinctChanges(verdict)) printChange(out, change);
  for (const gate::Doubt& doubt : verdict.doubts)
    printLine(out, doubt.at, "error", Color::RED, doubt.message);
  for (const std::string& note : verdict.notes) printLine(out, {}, "note", Color::CYAN, note);
  const bool passed = verdict.outcome == gate::Outcome::Passed;
  out << terminal::printable(diffPeak(verdict)) << '\n';
  if (const std::string time = diffTime(verdict); !time.empty()) out << time << '\n';
  printLine(out, {}, gate::nameOf(verdict.outcome), passed ? Color::GREEN : Color::RED,
            diffSummary(verdict));
  return text;
}

}  // namespace vramscope
