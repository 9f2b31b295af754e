#include "reports/terminal.h"

#include <llvm/Support/JSON.h>
#include <llvm/Support/Unicode.h>

#include <algorithm>
#include <array>

namespace vramscope::terminal {

std::string printable(std::string_view text) {
  std::string out = llvm::json::isUTF8(text) ? std::string(text) : llvm::json::fixUTF8(text);
  std::ranges::replace_if(out, [](unsigned char c) { return c < ' ' || c == '\x7f'; }, ' ');
  return out;
}

std::string paint(std::string_view text, Color color, bool enabled) {
  static constexpr std::array kCodes = {"\033[1m", "\033[1;31m", "\033[1;35m", "\033[36m",
                                        "\033[32m"};
  if (!enabled) return printable(text);
  return kCodes[static_cast<size_t>(color)] + printable(text) + "\033[0m";
}

size_t width(std::string_view text) {
  const int columns = llvm::sys::unicode::columnWidthUTF8(printable(text));
  return columns >= 0 ? static_cast<size_t>(columns) : text.size();
}

}  // namespace vramscope::terminal
