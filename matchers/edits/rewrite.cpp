// From edits to the new text and its diff.

#include <clang/Tooling/Core/Replacement.h>
#include <llvm/Support/FormatVariadic.h>

#include "matchers/edits/edits.h"

namespace vramscope::edits {
namespace {

using clang::tooling::Replacement;
using clang::tooling::Replacements;
using llvm::StringRef;
using Lines = std::vector<StringRef>;

constexpr size_t kContextLines = 3;

/// Each has its line end, if the text does.
Lines linesOf(StringRef text) {
  Lines lines;
  for (; !text.empty(); text = text.drop_front(lines.back().size()))
    lines.push_back(text.take_front(std::min(text.find('\n'), text.size() - 1) + 1));
  return lines;
}

size_t lineStart(StringRef text, size_t offset) { return text.rfind('\n', offset) + 1; }

/// Joins the edits that touch, and lets one that empties a line take the whole line.
std::vector<Edit> joined(StringRef text, std::vector<Edit> edits) {
  std::ranges::stable_sort(
      edits, {}, [](const Edit& one) { return std::tuple(one.offset, one.length, one.rank); });
  std::vector<Edit> all;
  for (Edit& edit : edits) {
    Edit* last = all.empty() ? nullptr : &all.back();
    if (last != nullptr && last->offset + last->length == edit.offset &&
        (edit.length == 0 ? last->length == 0 : last->text.empty() && edit.text.empty())) {
      last->length += edit.length;
      last->text += edit.text;
    } else {
      all.push_back(std::move(edit));
    }
  }
  for (Edit& edit : all) {
    const size_t end = edit.offset + edit.length;
    const size_t next = text.find('\n', end);
    if (!edit.text.empty() || next == StringRef::npos || text[end - 1] == '\n' ||
        !text.slice(end, next).trim().empty())
      continue;
    const size_t start = lineStart(text, edit.offset);
    const size_t kept = text.slice(start, edit.offset).rtrim().size();
    edit.offset = start + kept;
    edit.length = (kept == 0 ? next + 1 : end) - edit.offset;
  }
  return all;
}

/// Whole lines that become others.
struct Difference {
  size_t begin = 0;
  size_t end = 0;
  size_t newBegin = 0;
  size_t newEnd = 0;
};

std::vector<Difference> differencesOf(StringRef old, StringRef text, const Replacements& all) {
  // The number of the lines that begin before an offset.
  const auto linesBefore = [](StringRef of, size_t offset) {
    return offset == 0 ? 0 : of.take_front(offset - 1).count('\n') + 1;
  };
  std::vector<Difference> found;
  int64_t shift = 0;
  for (const Replacement& one : all) {
    const size_t begin = one.getOffset();
    const size_t end = begin + one.getLength();
    Difference next{old.take_front(begin).count('\n'), linesBefore(old, end),
                    text.take_front(begin + shift).count('\n')};
    shift += static_cast<int64_t>(one.getReplacementText().size()) - one.getLength();
    next.newEnd = linesBefore(text, end + shift);
    // What begins a line in one text alone is part of a line that has changed.
    const bool startsOld = lineStart(old, end) == end;
    if (startsOld != (lineStart(text, end + shift) == end + shift))
      ++(startsOld ? next.end : next.newEnd);
    if (found.empty() || found.back().end < next.begin) found.push_back(next);
    found.back().end = next.end;
    found.back().newEnd = next.newEnd;
  }
  return found;
}

std::string hunksOf(const Lines& old, const Lines& lines, llvm::ArrayRef<Difference> rest) {
  std::string out;
  const auto add = [&](char sign, const Lines& from, size_t begin, size_t end) {
    for (const StringRef line : llvm::ArrayRef(from).slice(begin, end - begin))
      out += sign + line.str() + (line.ends_with("\n") ? "" : "\n\\ No newline at end of file\n");
  };
  while (!rest.empty()) {
    size_t count = 1;
    while (count < rest.size() && rest[count].begin - rest[count - 1].end <= 2 * kContextLines)
      ++count;
    const Difference& first = rest.front();
    const Difference& last = rest[count - 1];
    const size_t before = std::min(kContextLines, first.begin);
    const size_t after = std::min(kContextLines, old.size() - last.end);
    out += llvm::formatv("@@ -{0},{1} +{2},{3} @@\n", first.begin - before + 1,
                         last.end - first.begin + before + after, first.newBegin - before + 1,
                         last.newEnd - first.newBegin + before + after);
    size_t shown = first.begin - before;
    for (const Difference& one : rest.take_front(count)) {
      add(' ', old, shown, one.begin);
      add('-', old, one.begin, one.end);
      add('+', lines, one.newBegin, one.newEnd);
      shown = one.end;
    }
    add(' ', old, shown, shown + after);
    rest = rest.drop_front(count);
  }
  return out;
}

}  // namespace

std::optional<Rewritten> rewrite(const std::string& text, std::vector<Edit> edits) {
  Replacements all;
  for (const Edit& edit : joined(text, std::move(edits)))
    if (llvm::errorToBool(all.add(Replacement("source", edit.offset, edit.length, edit.text))))
      return std::nullopt;
  std::optional<std::string> result =
      llvm::expectedToOptional(clang::tooling::applyAllReplacements(text, all));
  if (!result) return std::nullopt;
  std::string hunks = hunksOf(linesOf(text), linesOf(*result), differencesOf(text, *result, all));
  return Rewritten{std::move(*result), std::move(hunks)};
}

}  // namespace vramscope::edits
