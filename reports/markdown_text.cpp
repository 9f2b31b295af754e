#include "reports/markdown_text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/JSON.h>

#include <algorithm>

namespace vramscope::markdown {
namespace {

std::string validUtf8(std::string_view text) {
  return llvm::json::isUTF8(text) ? std::string(text) : llvm::json::fixUTF8(text);
}

std::string oneLine(std::string_view text) {
  std::string line = validUtf8(text);
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' '; }, ' ');
  return line;
}

size_t longestBacktickRun(std::string_view text) {
  size_t longest = 0;
  size_t run = 0;
  for (const char c : text) {
    run = c == '`' ? run + 1 : 0;
    longest = std::max(longest, run);
  }
  return longest;
}

void appendHtmlEscaped(std::string& out, char c) {
  switch (c) {
    case '<': out += "&lt;"; break;
    case '>': out += "&gt;"; break;
    case '&': out += "&amp;"; break;
    default: out += c;
  }
}

/// An underscore between two letters or digits never starts emphasis.
bool insideWord(std::string_view text, size_t i) {
  return i > 0 && i + 1 < text.size() && llvm::isAlnum(text[i - 1]) && llvm::isAlnum(text[i + 1]);
}

/// GitHub ends a cell at a `|` even inside a code span.
std::string protectPipes(std::string_view cell) {
  std::string out;
  for (const char c : cell) {
    if (c == '|') out += '\\';
    out += c;
  }
  return out;
}

}  // namespace

std::string escape(std::string_view text) {
  constexpr std::string_view kMarkup = "\\`*_[]~#$";
  const std::string line = oneLine(text);
  std::string out;
  for (size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (kMarkup.find(c) != std::string_view::npos && (c != '_' || !insideWord(line, i)))
      out += '\\';
    appendHtmlEscaped(out, c);
    // A zero-width space keeps GitHub from notifying the user of that name.
    if (c == '@') out += "&#8203;";
  }
  return out;
}

std::string code(std::string_view text) {
  if (text.empty()) return "";
  const std::string fence(longestBacktickRun(text) + 1, '`');
  const char* padding = fence.size() > 1 ? " " : "";
  return fence + padding + oneLine(text) + padding + fence;
}

std::string prose(std::string_view text) {
  std::string out;
  while (true) {
    const size_t open = text.find('`');
    const size_t close = open == std::string_view::npos ? open : text.find('`', open + 1);
    if (close == std::string_view::npos) return out + escape(text);
    // Two spans that touch would merge their fences into one.
    if (open == 0 && out.ends_with('`')) out += ' ';
    out += escape(text.substr(0, open)) + code(text.substr(open + 1, close - open - 1));
    text.remove_prefix(close + 1);
  }
}

std::string codeBlock(std::string_view text, std::string_view language) {
  const std::string fence(std::max<size_t>(3, longestBacktickRun(text) + 1), '`');
  return llvm::formatv("{0}{1}\n{2}{3}{0}\n\n", fence, language, validUtf8(text),
                       text.ends_with('\n') ? "" : "\n");
}

std::string details(std::string_view summary, std::string_view body) {
  std::string out = "<details><summary>";
  for (const char c : oneLine(summary)) appendHtmlEscaped(out, c);
  return out.append("</summary>\n\n").append(body).append("</details>\n\n");
}

Table::Table(std::vector<Column> columns) : columns_(std::move(columns)) {}

void Table::add(std::vector<std::string> cells) {
  cells.resize(columns_.size());
  rows_.push_back(std::move(cells));
}

std::string Table::render(size_t maxRows) const {
  if (rows_.empty()) return "";
  std::vector<size_t> shown;
  for (size_t column = 0; column < columns_.size(); ++column)
    if (std::ranges::any_of(rows_, [&](const auto& row) { return !row[column].empty(); }))
      shown.push_back(column);

  std::string out;
  const auto addLine = [&](const auto& cellAt) {
    for (const size_t column : shown) out += "| " + protectPipes(cellAt(column)) + " ";
    out += "|\n";
  };
  addLine([&](size_t column) { return columns_[column].title; });
  addLine([&](size_t column) { return columns_[column].align == Align::Right ? "--:" : "---"; });
  for (size_t row = 0; row < std::min(maxRows, rows_.size()); ++row)
    addLine([&](size_t column) { return rows_[row][column]; });
  if (rows_.size() > maxRows)
    out +=
        llvm::formatv("\n…and {0} more; `--format json` has them all.\n", rows_.size() - maxRows);
  return out + "\n";
}

}  // namespace vramscope::markdown
