#pragma once

// A report before it has a format. Content is stated once, as a Document, and each renderer does
// its own escaping, so no text of a user's is ever taken for markup.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace vramscope::doc {

enum class Style : uint8_t { Plain, Code, Strong };

struct Span {
  std::string text;
  Style style = Style::Plain;
  std::string link;  ///< The anchor that it leads to on the HTML page, if any.
};

/// A run of text on one line. Strings convert to plain text.
struct Text {
  Text() = default;
  Text(std::string plain, Style style = Style::Plain);   // NOLINT(google-explicit-constructor)
  Text(const char* plain) : Text(std::string(plain)) {}  // NOLINT(google-explicit-constructor)

  Text& operator+=(const Text& more);
  bool empty() const { return spans.empty(); }

  std::vector<Span> spans;
  std::optional<uint64_t> sortKey;  ///< For a table cell that stands for a number.
};

Text operator+(Text left, const Text& right);
Text code(std::string_view text);
Text strong(std::string_view text);
/// A sentence of vramscope's own, whose `quoted` parts are code.
Text prose(std::string_view sentence);
Text linked(Text text, const std::string& anchor);
Text sortedBy(std::optional<uint64_t> key, Text text);
/// Joins the parts that are not empty.
Text join(const std::vector<Text>& parts, const Text& separator);
/// "a, b and c"; parts past `limit` are counted.
Text series(std::vector<Text> parts, size_t limit = SIZE_MAX);

struct Heading {
  unsigned level = 2;
  Text text;
};

struct Paragraph {
  Text text;
};

struct List {
  std::vector<Text> items;
  bool numbered = false;
};

struct Column {
  std::string title;
  bool numeric = false;
  bool dispensable = false;  ///< It is detail, which a long report can do without.
};

struct Row {
  std::vector<Text> cells;  ///< One for each column.
  std::string event;        ///< The id of the event that the row describes, if any.
  std::vector<Row> parts;   ///< Like rows that it stands for, and that it opens to.
  bool isSummary = false;   ///< It says enough of its parts that markdown leaves them out.
  bool isTotal = false;     ///< It stays last when the table is sorted.
};

/// Renderers leave out a table with no rows, and a column with no content.
struct Table {
  std::vector<Column> columns;
  std::vector<Row> rows;

  std::vector<size_t> columnsInUse() const;
};

struct Listing {
  std::string text;
  std::string language;
};

struct Bar {
  std::string label;
  unsigned begin = 0;
  unsigned end = 0;
  bool highlighted = false;
};

/// Lifetimes over the steps of one entry's first call.
struct Chart {
  size_t entry = 0;  ///< Its index in Map::entries.
  unsigned steps = 0;
  std::vector<Bar> locks;
  std::vector<Bar> blocks;
};

struct Block;
using Document = std::vector<Block>;

/// When markdown has a folded part. The other formats always do.
enum class InMarkdown : uint8_t {
  Always,
  IfRoom,
  Never,  ///< For what only says again, in another order, what the report has.
};

/// Detail that is shown on request, where the format can do that.
struct Folded {
  std::string summary;
  Document body;
  InMarkdown inMarkdown = InMarkdown::Always;
};

/// Blocks that belong together, such as a finding and its steps. No cut or search parts them.
struct Item {
  Document body;
  std::string anchor;
};

struct Block : std::variant<Heading, Paragraph, List, Table, Listing, Chart, Folded, Item> {
  using variant::variant;

  template <class Visitor>
  void visit(Visitor&& visitor) const {
    std::visit(visitor, static_cast<const variant&>(*this));
  }
};

/// GitHub-flavoured markdown. While it has more than `readable` bytes, it leaves out dispensable
/// columns, and then folded parts that are there if there is room, the largest first; its last line
/// names those. Then the longest tables, lists, listings and folded parts are cut until it has no
/// more than `limit`.
std::string toMarkdown(const Document& whole, size_t limit = SIZE_MAX, size_t readable = SIZE_MAX);
/// Aligned text for a terminal.
std::string toText(const Document& document, bool color);

/// The content of an HTML body. A chart is left as an empty figure for a script to draw.
std::string toHtml(const Document& document);

}  // namespace vramscope::doc
