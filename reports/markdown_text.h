#pragma once

// Pieces of GitHub-flavoured markdown in which users' text stays text.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace vramscope::markdown {

/// The most characters that a GitHub comment holds.
inline constexpr size_t kCommentLimit = 65536;

/// Plain text on one line, with everything that markdown or HTML would interpret escaped.
std::string escape(std::string_view text);

/// An inline code span, whatever backticks `text` holds; empty for empty text.
std::string code(std::string_view text);

/// A sentence of vramscope's own: `quoted` parts stay code spans, and the rest is escaped.
std::string prose(std::string_view text);

/// A fenced block that `text` cannot close, followed by an empty line.
std::string codeBlock(std::string_view text, std::string_view language = "");

/// A folded section. `summary` is plain text and `body` is markdown.
std::string details(std::string_view summary, std::string_view body);

enum class Align : uint8_t { Left, Right };

struct Column {
  std::string title;
  Align align = Align::Left;
};

/// Cells are markdown, as escape(), code() and prose() return it; the table protects their `|`.
class Table {
 public:
  explicit Table(std::vector<Column> columns);

  void add(std::vector<std::string> cells);
  bool empty() const { return rows_.empty(); }

  /// The table followed by an empty line, or nothing when it has no rows. Columns with no content
  /// are left out. Rows past `maxRows` are counted in a line below.
  std::string render(size_t maxRows = SIZE_MAX) const;

 private:
  std::vector<Column> columns_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace vramscope::markdown
