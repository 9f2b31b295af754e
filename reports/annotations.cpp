#include <llvm/ADT/StringExtras.h>

#include "analyzer/json/names.h"
#include "reports/diagnostics.h"

namespace vramscope {
namespace {

/// A line break would start a new command; `:` and `,` end a property.
constexpr llvm::StringRef kSpecialInMessage = "%\r\n";
constexpr llvm::StringRef kSpecialInProperty = "%\r\n:,";

std::string escape(std::string_view text, llvm::StringRef special) {
  std::string escaped;
  for (const char c : text) {
    if (special.contains(c))
      escaped += "%" + llvm::toHex(llvm::StringRef(&c, 1));
    else
      escaped += c;
  }
  return escaped;
}

}  // namespace

std::string annotationsReport(const std::vector<Diagnostic>& diagnostics,
                              const RepositoryPaths& paths) {
  std::string lines;
  for (const Diagnostic& diagnostic : diagnostics) {
    if (!diagnostic.accepted.empty()) continue;
    const Location& at = diagnostic.at.at;
    lines += "::";
    lines += diagnostic.level == Level::Note ? "notice" : nameOf(diagnostic.level);
    lines += " file=" + escape(paths.of(at.file).value_or(at.file), kSpecialInProperty);
    if (at.line != 0) lines += ",line=" + std::to_string(at.line);
    if (at.column != 0) lines += ",col=" + std::to_string(at.column);
    lines += ",title=" + escape("vramscope: " + diagnostic.rule, kSpecialInProperty);
    lines += "::" + escape(diagnostic.message, kSpecialInMessage) + "\n";
  }
  return lines;
}

}  // namespace vramscope
