#include "reports/document/document.h"

#include <algorithm>

namespace vramscope::doc {

Text::Text(std::string plain, Style style) {
  if (!plain.empty()) spans.push_back({std::move(plain), style});
}

Text& Text::operator+=(const Text& more) {
  for (const Span& span : more.spans) {
    if (!spans.empty() && spans.back().style == span.style && spans.back().link == span.link)
      spans.back().text += span.text;
    else
      spans.push_back(span);
  }
  return *this;
}

Text operator+(Text left, const Text& right) {
  left += right;
  return left;
}

Text code(std::string_view text) { return {std::string(text), Style::Code}; }
Text strong(std::string_view text) { return {std::string(text), Style::Strong}; }

Text prose(std::string_view sentence) {
  Text text;
  while (true) {
    const size_t open = sentence.find('`');
    const size_t close = open == std::string_view::npos ? open : sentence.find('`', open + 1);
    if (close == std::string_view::npos) return text + std::string(sentence);
    text += std::string(sentence.substr(0, open));
    text += code(sentence.substr(open + 1, close - open - 1));
    sentence.remove_prefix(close + 1);
  }
}

Text linked(Text text, const std::string& anchor) {
  for (Span& span : text.spans) span.link = anchor;
  return text;
}

Text sortedBy(std::optional<uint64_t> key, Text text) {
  text.sortKey = key;
  return text;
}

Text join(const std::vector<Text>& parts, const Text& separator) {
  Text joined;
  for (const Text& part : parts)
    if (!part.empty()) joined += joined.empty() ? part : separator + part;
  return joined;
}

Text series(std::vector<Text> parts, size_t limit) {
  if (parts.size() > limit) {
    const size_t more = parts.size() - limit;
    parts.resize(limit);
    parts.emplace_back(std::to_string(more) + " more");
  }
  if (parts.empty()) return {};
  const Text last = parts.back();
  parts.pop_back();
  return join({join(parts, ", "), last}, " and ");
}

std::vector<size_t> Table::columnsInUse() const {
  std::vector<size_t> used;
  for (size_t column = 0; column < columns.size(); ++column)
    if (std::ranges::any_of(rows, [&](const Row& row) {
          return !row.cells[column].empty() || std::ranges::any_of(row.parts, [&](const Row& part) {
            return !part.cells[column].empty();
          });
        }))
      used.push_back(column);
  return used;
}

}  // namespace vramscope::doc
