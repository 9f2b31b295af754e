#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "reports/diff_reports.h"
#include "reports/distinct_changes.h"
#include "reports/markdown_text.h"
#include "support/text.h"

namespace vramscope {
namespace {

using gate::Change;
using markdown::code;
using markdown::prose;

/// A comment that lists more is not read; the JSON report has everything.
constexpr size_t kMaxItems = 30;
constexpr size_t kMaxSteps = 3;

std::string place(const Location& at) {
  if (at.file.empty()) return "";
  return code(at.line == 0 ? at.file : at.file + ":" + std::to_string(at.line));
}

std::string lead(const Location& at) { return at.file.empty() ? "- " : "- " + place(at) + ": "; }

std::string callPath(const Event& event) {
  std::vector<std::string> names;
  for (const Frame& frame : event.path)
    if (names.empty() || names.back() != code(frame.function))
      names.push_back(code(frame.function));
  names.push_back(code(event.api));
  return llvm::join(names, " → ");
}

std::string sizeLine(const Size& size) {
  if (size.expr.empty() || llvm::all_of(size.expr, llvm::isDigit)) return "";
  std::string line = "  - Size: " + code(size.expr);
  if (size.bytes) line += " = " + formatBytes(*size.bytes);
  if (!size.bytes && !size.cases.empty()) line += " (" + markdown::escape(size.cases) + ")";
  // A wrapper's own names, such as `n`, say nothing without the steps that lead to them.
  std::vector<std::string> steps;
  for (const Definition& step : llvm::reverse(size.where))
    steps.push_back(steps.size() < kMaxSteps ? code(step.name + " = " + step.expr) : "…");
  steps.resize(std::min(steps.size(), kMaxSteps + 1));
  return line + (steps.empty() ? "" : ", where " + llvm::join(steps, ", ")) + "\n";
}

std::string failure(const Change& change) {
  std::string item = lead(change.site.at) + prose(change.message) + "\n";
  if (!change.event || change.finding) return item;
  const Event& event = *change.event;
  if (event.userLine().at != change.site.at)
    item += "  - This call reaches it at " + place(event.userLine().at) + ".\n";
  if (event.size.bytes || !event.size.cases.empty() || !event.size.where.empty())
    item += sizeLine(event.size);
  return item + "  - Path: " + callPath(event) + "\n";
}

std::string list(const std::vector<std::string>& items, size_t limit) {
  std::string text;
  for (const auto& [index, item] : llvm::enumerate(items)) {
    if (index == limit) {
      text += "- … and " + std::to_string(items.size() - limit) +
              " more; `--format json` lists them all.\n";
      break;
    }
    text += item;
  }
  return text.empty() ? text : text + "\n";
}

std::string section(const std::string& title, const std::vector<std::string>& items, size_t limit) {
  return items.empty() ? "" : "### " + title + "\n\n" + list(items, limit);
}

bool isAcceptable(const Change& change) {
  return change.fails && change.event && !change.lock.empty() && !change.finding &&
         change.kind != gate::ChangeKind::SizeChanged &&
         (change.event->op == Op::Alloc || change.event->op == Op::Pin);
}

std::string render(const gate::Verdict& verdict, size_t limit) {
  std::vector<std::string> failures;
  std::vector<std::string> accepted;
  std::vector<std::string> others;
  std::vector<std::string> doubts;
  for (const Change& change : distinctChanges(verdict)) {
    const std::string line = lead(change.site.at) + prose(change.message);
    if (change.fails)
      failures.push_back(failure(change));
    else if (change.accepted.empty())
      others.push_back(line + "\n");
    else
      accepted.push_back(line + " Reason: " + markdown::escape(change.accepted) + "\n");
  }
  doubts.reserve(verdict.doubts.size());
  for (const gate::Doubt& doubt : verdict.doubts)
    doubts.push_back(lead(doubt.at) + prose(doubt.message) + "\n");

  std::string text = "## vramscope gate: " + std::string(gate::nameOf(verdict.outcome)) + "\n\n**" +
                     prose(diffSummary(verdict)) + "**\n\n" + list(failures, limit);
  if (llvm::any_of(verdict.changes, isAcceptable))
    text +=
        "Allocate before taking the lock, or once at start-up. To keep one on purpose, write "
        "`// vramscope: allow(alloc-under-lock) REASON` above it.\n\n";
  text += section("Not decided", doubts, limit) + section("Accepted", accepted, limit);
  text += prose(diffPeak(verdict)) +
          " Allocations unchanged: " + std::to_string(verdict.unchanged) + ".\n\n";
  if (const std::string time = diffTime(verdict); !time.empty()) text += prose(time) + "\n\n";
  if (!others.empty())
    text += markdown::details("Changes that pass: " + std::to_string(others.size()),
                              list(others, limit));
  for (const std::string& note : llvm::ArrayRef(verdict.notes).take_front(limit))
    text += "> " + prose(note) + "\n\n";
  return llvm::StringRef(text).rtrim().str() + "\n";
}

}  // namespace

std::string diffMarkdown(const gate::Verdict& verdict) {
  for (size_t limit = kMaxItems;; limit /= 2) {
    std::string text = render(verdict, limit);
    if (text.size() <= markdown::kCommentLimit || limit == 0) return text;
  }
}

}  // namespace vramscope
