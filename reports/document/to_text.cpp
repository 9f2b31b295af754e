#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "reports/document/document.h"
#include "reports/terminal.h"

namespace vramscope::doc {
namespace {

using terminal::Color;

size_t widthOf(const Text& text) {
  size_t width = 0;
  for (const Span& span : text.spans) width += terminal::width(span.text);
  return width;
}

class Renderer {
 public:
  explicit Renderer(bool color) : color_(color) {}

  std::string render(const Document& document) && {
    for (const Block& block : document) block.visit(*this);
    if (out_.ends_with("\n\n")) out_.pop_back();
    return std::move(out_);
  }

  void operator()(const Heading& heading) {
    for (const Span& span : heading.text.spans)
      out_ += terminal::paint(span.text, Color::Bold, color_);
    if (heading.level <= 2)
      out_ += "\n" + std::string(widthOf(heading.text), heading.level == 1 ? '=' : '-');
    out_ += "\n";
  }

  void operator()(const Paragraph& paragraph) { out_ += styled(paragraph.text) + "\n\n"; }

  void operator()(const List& list) {
    for (size_t i = 0; i < list.items.size(); ++i)
      out_ += "  " + (list.numbered ? std::to_string(i + 1) + "." : "-") + " " +
              styled(list.items[i]) + "\n";
    if (!list.items.empty()) out_ += "\n";
  }

  void operator()(const Table& table) {
    if (table.rows.empty()) return;
    std::vector<Row> rows;
    for (const Row& row : table.rows) {
      rows.push_back({row.cells});
      for (const Row& part : row.parts) rows.emplace_back(part).cells[0] = "  " + part.cells[0];
    }
    std::vector<Text> titles;
    std::vector<size_t> widths;
    for (size_t column = 0; column < table.columns.size(); ++column) {
      titles.push_back(strong(table.columns[column].title));
      widths.push_back(widthOf(titles.back()));
      for (const Row& row : rows)
        widths.back() = std::max(widths.back(), widthOf(row.cells[column]));
    }
    const std::vector<size_t> used = table.columnsInUse();
    const auto addLine = [&](const std::vector<Text>& cells) {
      std::string line;
      for (const size_t column : used) {
        const std::string padding(widths[column] - widthOf(cells[column]), ' ');
        const std::string cell = styled(cells[column]);
        line += "  " + (table.columns[column].numeric ? padding + cell : cell + padding);
      }
      out_.append(llvm::StringRef(line).rtrim()).append("\n");
    };
    addLine(titles);
    for (const Row& row : rows) addLine(row.cells);
    out_ += "\n";
  }

  void operator()(const Listing& listing) {
    for (const llvm::StringRef line : llvm::split(llvm::StringRef(listing.text).rtrim('\n'), '\n'))
      out_ += line.empty() ? "\n" : "    " + terminal::printable(line) + "\n";
    out_ += "\n";
  }

  void operator()(const Chart& chart) {
    for (const Bar& bar : chart.locks) addBar(bar, chart.steps, "░");
    for (const Bar& bar : chart.blocks) addBar(bar, chart.steps, bar.highlighted ? "█" : "▒");
    out_ += "\n";
  }

  void operator()(const Folded& folded) {
    const std::string body = Renderer(color_).render(folded.body);
    if (!body.empty())
      out_ += terminal::paint(folded.summary + ":", Color::Bold, color_) + "\n" + body + "\n";
  }

  void operator()(const Item& item) {
    for (const Block& block : item.body) block.visit(*this);
  }

 private:
  void addBar(const Bar& bar, unsigned steps, const char* glyph) {
    constexpr uint64_t kWidth = 56;
    const auto scaled = [&](unsigned step) { return step * kWidth / std::max(steps, 1U); };
    const uint64_t first = std::min(scaled(bar.begin), kWidth - 1);
    const uint64_t last = std::max(scaled(bar.end), first + 1);
    out_ += "  ";
    for (uint64_t x = 0; x < kWidth; ++x) out_ += x >= first && x < last ? glyph : "·";
    out_ += "  " + terminal::printable(bar.label) + "\n";
  }

  std::string styled(const Text& text) const {
    std::string out;
    for (const Span& span : text.spans)
      out += terminal::paint(span.text, span.style == Style::Code ? Color::Cyan : Color::Bold,
                             color_ && span.style != Style::Plain);
    return out;
  }

  bool color_;
  std::string out_;
};

}  // namespace

std::string toText(const Document& document, bool color) {
  return Renderer(color).render(document);
}

}  // namespace vramscope::doc
