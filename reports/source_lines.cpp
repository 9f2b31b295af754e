#include "reports/source_lines.h"

#include <llvm/ADT/StringExtras.h>

#include "analyzer/json/encoding.h"

namespace vramscope {

std::optional<std::string> SourceLines::line(const Location& at) {
  const auto [file, isNew] = files_.try_emplace(at.file);
  std::vector<std::string>& lines = file->second;
  if (isNew && options_.readSource) {
    if (const std::optional<std::string> bytes = options_.readSource(at.file)) {
      const std::string text = decodeText(*bytes);
      for (const llvm::StringRef next : llvm::split(text, '\n'))
        lines.push_back(next.rtrim().str());
    }
  }
  if (at.line == 0 || at.line > lines.size()) return std::nullopt;
  return lines[at.line - 1];
}

}  // namespace vramscope
