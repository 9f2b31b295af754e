#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include <algorithm>

#include "reports/document/document.h"
#include "reports/markdown_text.h"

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
  for (const char c : label)
    out += llvm::isAlnum(c) || kSafe.find(c) != std::string_view::npos ? c : ' ';
  return out;
}

class Renderer {
 public:
  explicit Renderer(size_t maxRows) : maxRows_(maxRows) {}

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
    for (size_t i = 0; i < std::min(list.items.size(), maxRows_); ++i)
      out_ += (list.numbered ? std::to_string(i + 1) + ". " : "- ") +
              inlineMarkdown(list.items[i]) + "\n";
    out_ += "\n" + remainder(list.items.size());
  }

  void operator()(const Table& table) {
    std::vector<markdown::Column> columns;
    columns.reserve(table.columns.size());
    for (const Column& column : table.columns)
      columns.push_back({markdown::escape(column.title),
                         column.numeric ? markdown::Align::Right : markdown::Align::Left});
    markdown::Table rendered(std::move(columns));
    for (size_t i = 0; i < std::min(table.rows.size(), maxRows_); ++i) {
      std::vector<std::string> cells;
      for (const Text& cell : table.rows[i].cells) cells.push_back(inlineMarkdown(cell));
      rendered.add(std::move(cells));
    }
    out_ += rendered.render() + remainder(table.rows.size());
  }

  void operator()(const Listing& listing) {
    out_ += markdown::codeBlock(listing.text, listing.language);
  }

  void operator()(const Chart& chart) {
    std::string source = "gantt\n  dateFormat x\n  axisFormat %Q\n  todayMarker off\n";
    const auto addSection = [&](const char* title, const std::vector<Bar>& bars, const char* tag) {
      if (!bars.empty()) source += llvm::formatv("  section {0}\n", title);
      for (const Bar& bar : bars)
        source += llvm::formatv("  {0} :{1}{2}, {3}\n", mermaidLabel(bar.label),
                                bar.highlighted ? "crit, " : tag, bar.begin,
                                std::max(bar.end, bar.begin + 1));
    };
    addSection("Lock", chart.locks, "done, ");
    addSection("Memory", chart.blocks, "");
    out_ += markdown::codeBlock(source, "mermaid");
  }

  void operator()(const Folded& folded) {
    // A folded part holds an item as a few blocks: a title, its steps, a remark.
    constexpr size_t kBlocksPerItem = 3;
    const size_t kept = maxRows_ >= folded.body.size()
                            ? folded.body.size()
                            : std::min(folded.body.size(), maxRows_ * kBlocksPerItem);
    Renderer inner(maxRows_);
    for (size_t i = 0; i < kept; ++i) folded.body[i].visit(inner);
    if (kept < folded.body.size()) inner.out_ += "…and more; `--format html` has it all.\n\n";
    if (!inner.out_.empty()) out_ += markdown::details(folded.summary, inner.out_);
  }

 private:
  std::string remainder(size_t total) const {
    if (total <= maxRows_) return "";
    return llvm::formatv("…and {0} more; `--format html` has them all.\n\n", total - maxRows_);
  }

  size_t maxRows_;
  std::string out_;
};

/// The last resort: as many whole blocks as fit.
std::string leadingBlocks(const Document& document, size_t maxRows, size_t limit) {
  constexpr std::string_view kCut =
      "The report ends here to fit a comment; `--format html` has it all.\n";
  std::string out;
  for (const Block& block : document) {
    const std::string next = Renderer(maxRows).render({block});
    if (out.size() + next.size() + kCut.size() > limit) break;
    out += next;
  }
  return out.append(kCut);
}

}  // namespace

std::string toMarkdown(const Document& document, size_t limit) {
  constexpr size_t kFewestRows = 8;
  for (const size_t maxRows :
       std::initializer_list<size_t>{SIZE_MAX, 200, 120, 80, 60, 45, 30, 20, 12, kFewestRows}) {
    std::string out = Renderer(maxRows).render(document);
    if (out.ends_with("\n\n")) out.pop_back();
    if (out.size() <= limit) return out;
  }
  return leadingBlocks(document, kFewestRows, limit);
}

}  // namespace vramscope::doc
