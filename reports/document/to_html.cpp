#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include "reports/document/document.h"
#include "reports/html_text.h"

namespace vramscope::doc {
namespace {

std::string inlineHtml(const Text& text) {
  std::string out;
  for (const Span& span : text.spans) {
    std::string part = html::escape(span.text);
    if (span.style == Style::Code) part = "<code>" + part + "</code>";
    if (span.style == Style::Strong) part = "<strong>" + part + "</strong>";
    out +=
        span.link.empty() ? part : "<a href=\"#" + html::escape(span.link) + "\">" + part + "</a>";
  }
  return out;
}

/// "Which cards it fits" is `which-cards-it-fits`.
std::string anchorOf(const Heading& heading) {
  std::string anchor;
  for (const Span& span : heading.text.spans)
    for (const char c : span.text) {
      if (llvm::isAlnum(c) || c == '_')
        anchor += llvm::toLower(c);
      else if (!anchor.empty() && anchor.back() != '-')
        anchor += '-';
    }
  return anchor;
}

const char* classOf(const Column& column) { return column.numeric ? " class=\"number\"" : ""; }

class Renderer {
 public:
  std::string render(const Document& document) && {
    for (const Block& block : document) block.visit(*this);
    return std::move(out_);
  }

  void operator()(const Heading& heading) {
    out_ += llvm::formatv("<h{0} id=\"{1}\">{2}</h{0}>\n", heading.level, anchorOf(heading),
                          inlineHtml(heading.text));
  }

  void operator()(const Paragraph& paragraph) {
    out_ += "<p>" + inlineHtml(paragraph.text) + "</p>\n";
  }

  void operator()(const List& list) {
    if (list.items.empty()) return;
    out_ += list.numbered ? "<ol>\n" : "<ul>\n";
    for (const Text& item : list.items) out_ += "<li>" + inlineHtml(item) + "</li>\n";
    out_ += list.numbered ? "</ol>\n" : "</ul>\n";
  }

  void operator()(const Table& table) {
    if (table.rows.empty()) return;
    const std::vector<size_t> used = table.columnsInUse();
    out_ += "<div class=\"table\"><table>\n<thead><tr>";
    for (const size_t column : used)
      out_ += llvm::formatv("<th{0}>{1}</th>", classOf(table.columns[column]),
                            html::escape(table.columns[column].title));
    out_ += "</tr></thead>\n<tbody>\n";
    const auto addRow = [&](const Row& row, const char* attributes) {
      out_.append("<tr").append(attributes);
      out_ += row.event.empty() ? ">" : " data-event=\"" + html::escape(row.event) + "\">";
      for (const size_t column : used) addCell(row.cells[column], table.columns[column]);
      out_ += "</tr>\n";
    };
    for (const Row& row : table.rows) {
      if (row.isTotal) continue;
      addRow(row, row.parts.empty() ? "" : R"( class="group" aria-expanded="false" tabindex="0")");
      for (const Row& part : row.parts) addRow(part, R"( class="part" hidden)");
    }
    out_ += "</tbody>\n<tfoot>\n";
    for (const Row& row : table.rows)
      if (row.isTotal) addRow(row, "");
    out_ += "</tfoot>\n</table></div>\n";
  }

  void operator()(const Listing& listing) {
    out_ += "<pre>" + html::escape(listing.text) + "</pre>\n";
  }

  void operator()(const Chart& chart) {
    out_ += llvm::formatv("<figure data-entry=\"{0}\"></figure>\n", chart.entry);
  }

  void operator()(const Folded& folded) {
    const std::string body = Renderer().render(folded.body);
    if (body.empty()) return;
    out_ += "<details><summary>" + html::escape(folded.summary) + "</summary>\n" + body +
            "</details>\n";
  }

  void operator()(const Item& item) {
    out_ += item.anchor.empty() ? "<article>\n"
                                : "<article data-anchor=\"" + html::escape(item.anchor) + "\">\n";
    for (const Block& block : item.body) block.visit(*this);
    out_ += "</article>\n";
  }

 private:
  void addCell(const Text& cell, const Column& column) {
    out_.append("<td").append(classOf(column));
    if (cell.sortKey) out_ += llvm::formatv(" data-sort=\"{0}\"", *cell.sortKey);
    out_ += ">" + inlineHtml(cell) + "</td>";
  }

  std::string out_;
};

}  // namespace

std::string toHtml(const Document& document) { return Renderer().render(document); }

}  // namespace vramscope::doc
