#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/JSON.h>

#include <algorithm>
#include <map>

#include "reports/document/document.h"
#include "reports/markdown_text.h"
#include "reports/ranking.h"

namespace vramscope::doc {
namespace {

std::string inlineMarkdown(const Text& text) {
  std::string out;
  for (const Span& span : text.spans) {
    switch (span.style) {
      case Style::Plain: out += markdown::escape(span.text); break;
      case Style::Code: out += markdown::code(span.text); break;
      case Style::Strong: out += "**" + markdown::escape(span.text) + "**"; break;
    }
  }
  return out;
}

/// Mermaid has no dependable escapes, so a label keeps only what cannot be syntax. The leading
/// zero-width space keeps a label from being read as a keyword.
std::string mermaidLabel(std::string_view label) {
  constexpr std::string_view kSafe = " _.()[]-?";
  std::string out = "\u200b";
  const std::string valid =
      llvm::json::isUTF8(label) ? std::string(label) : llvm::json::fixUTF8(label);
  for (const char c : valid)
    out +=
        llvm::isAlnum(c) || !llvm::isASCII(c) || kSafe.find(c) != std::string_view::npos ? c : ' ';
  // These end a line in JavaScript.
  for (const std::string_view end : {"\u2028", "\u2029"})
    for (size_t at = out.find(end); at != std::string::npos; at = out.find(end))
      out.replace(at, end.size(), " ");
  return out;
}

/// A cell that opens to the first two cells of each part, each distinct pair once.
std::string openingCell(const Row& row) {
  constexpr size_t kMostParts = 48;
  llvm::MapVector<std::string, size_t, std::map<std::string, unsigned>> times;
  for (const Row& part : row.parts)
    ++times[inlineMarkdown(join({part.cells[0], part.cells[1]}, " "))];
  std::vector<std::string> lines;
  for (const auto& [line, count] : times)
    if (lines.size() < kMostParts)
      lines.push_back(count == 1 ? line : line + " × " + std::to_string(count));
  if (times.size() > kMostParts)
    lines.push_back("and " + std::to_string(times.size() - kMostParts) + " more");
  return "<details><summary>" + inlineMarkdown(row.cells[0]) + "</summary>" +
         llvm::join(lines, "<br>") + "</details>";
}

/// Gives no table, list, listing or folded part much more than `room` bytes.
class Renderer {
 public:
  explicit Renderer(size_t room) : room_(room) {}

  std::string render(const Document& document) && {
    for (const Block& block : document) block.visit(*this);
    return std::move(out_);
  }

  void operator()(const Heading& heading) {
    out_ += std::string(heading.level, '#') + " " + inlineMarkdown(heading.text) + "\n\n";
  }

  void operator()(const Paragraph& paragraph) { out_ += inlineMarkdown(paragraph.text) + "\n\n"; }

  void operator()(const List& list) {
    if (list.items.empty()) return;
    const size_t start = out_.size();
    size_t shown = 0;
    for (; shown < list.items.size() && out_.size() - start < room_; ++shown)
      out_ += (list.numbered ? std::to_string(shown + 1) + ". " : "- ") +
              inlineMarkdown(list.items[shown]) + "\n";
    out_ += "\n" + remainder(list.items.size() - shown);
  }

  void operator()(const Table& table) {
    std::vector<markdown::Column> columns;
    columns.reserve(table.columns.size());
    for (const Column& column : table.columns)
      columns.push_back({markdown::escape(column.title),
                         column.numeric ? markdown::Align::Right : markdown::Align::Left});
    markdown::Table rendered(std::move(columns));
    size_t shown = 0;
    for (size_t bytes = 0; shown < table.rows.size() && bytes < room_; ++shown) {
      std::vector<std::string> cells;
      for (const Text& cell : table.rows[shown].cells)
        bytes += cells.emplace_back(inlineMarkdown(cell)).size() + 1;
      if (!table.rows[shown].parts.empty() && !table.rows[shown].isSummary)
        bytes += (cells[0] = openingCell(table.rows[shown])).size();
      rendered.add(std::move(cells));
    }
    out_ += rendered.render() + remainder(table.rows.size() - shown);
  }

  void operator()(const Listing& listing) {
    const llvm::StringRef text = listing.text;
    const llvm::StringRef shown =
        text.size() <= room_ ? text : text.substr(0, text.rfind('\n', room_) + 1);
    if (!shown.empty()) out_ += markdown::codeBlock(shown, listing.language);
    if (shown.size() < text.size()) out_ += kMore;
  }

  void operator()(const Chart& chart) {
    std::string source = "gantt\n  dateFormat x\n  axisFormat %Q\n  todayMarker off\n";
    const auto addSection = [&](const char* title, const std::vector<Bar>& bars, const char* tag) {
      if (!bars.empty()) source += llvm::formatv("  section {0}\n", title);
      for (const Bar& bar : bars)
        source += llvm::formatv("  {0} :{1}{2}, {3}\n", mermaidLabel(bar.label),
                                bar.highlighted ? "crit, active, " : tag, bar.begin,
                                std::max(bar.end, bar.begin + 1));
    };
    addSection("Lock", chart.locks, "done, ");
    addSection("Memory", chart.blocks, "");
    out_ += markdown::codeBlock(source, "mermaid");
  }

  void operator()(const Folded& folded) {
    if (folded.inMarkdown == InMarkdown::Never) return;
    Renderer inner(room_);
    for (const Block& block : folded.body) {
      if (inner.out_.size() >= room_) {
        inner.out_ += kMore;
        break;
      }
      block.visit(inner);
    }
    if (!inner.out_.empty()) out_ += markdown::details(folded.summary, inner.out_);
  }

  void operator()(const Item& item) {
    for (const Block& block : item.body) block.visit(*this);
  }

 private:
  static constexpr std::string_view kMore = "…and more; `--format html` has it all.\n\n";

  static std::string remainder(size_t left) {
    if (left == 0) return "";
    return llvm::formatv("…and {0} more; `--format html` has them all.\n\n", left);
  }

  size_t room_;
  std::string out_;
};

/// The folded parts that may be left out, each with its size.
void gatherOptional(Document& document, std::vector<std::pair<Folded*, size_t>>& optional) {
  for (Block& block : document) {
    if (auto* item = std::get_if<Item>(&block)) gatherOptional(item->body, optional);
    auto* folded = std::get_if<Folded>(&block);
    if (folded == nullptr || folded->inMarkdown == InMarkdown::Never) continue;
    if (folded->inMarkdown == InMarkdown::IfRoom)
      optional.emplace_back(folded, Renderer(SIZE_MAX).render({block}).size());
    else
      gatherOptional(folded->body, optional);
  }
}

void dropDispensableColumns(Document& document) {
  for (Block& block : document) {
    if (auto* folded = std::get_if<Folded>(&block)) dropDispensableColumns(folded->body);
    if (auto* table = std::get_if<Table>(&block))
      for (Row& row : table->rows)
        for (size_t column = 0; column < table->columns.size(); ++column)
          if (table->columns[column].dispensable) row.cells[column] = {};
  }
}

Document shortened(Document document, size_t readable) {
  constexpr size_t kMostNamed = 4;
  if (readable == SIZE_MAX || Renderer(SIZE_MAX).render(document).size() <= readable)
    return document;
  dropDispensableColumns(document);
  size_t size = Renderer(SIZE_MAX).render(document).size();
  std::vector<std::pair<Folded*, size_t>> optional;
  gatherOptional(document, optional);
  std::vector<Text> omitted;
  for (const auto& [folded, bytes] :
       rankedBy(optional, [](const auto& one) { return one.second; })) {
    if (size <= readable || bytes == 0) break;
    size -= bytes;
    folded->inMarkdown = InMarkdown::Never;
    omitted.emplace_back("“" + folded->summary + "”");
  }
  if (!omitted.empty())
    document.emplace_back(Paragraph{"Left out to keep this short: " + series(omitted, kMostNamed) +
                                    ". " + code("--format html") + " has everything."});
  return document;
}

/// The last resort: as many whole blocks as fit.
std::string leadingBlocks(const Document& document, size_t room, size_t limit) {
  constexpr std::string_view kCut =
      "The report ends here to fit a comment; `--format html` has it all.\n";
  std::string out;
  for (const Block& block : document) {
    const std::string next = Renderer(room).render({block});
    if (out.size() + next.size() + kCut.size() > limit) break;
    out += next;
  }
  return out.append(kCut);
}

}  // namespace

std::string toMarkdown(const Document& whole, size_t limit, size_t readable) {
  const Document document = shortened(whole, readable);
  constexpr size_t kLeastRoom = 1000;
  for (size_t room = limit; room >= kLeastRoom; room -= room / 5) {
    std::string out = Renderer(room).render(document);
    if (out.ends_with("\n\n")) out.pop_back();
    if (out.size() <= limit) return out;
  }
  return leadingBlocks(document, kLeastRoom, limit);
}

}  // namespace vramscope::doc
