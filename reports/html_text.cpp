#include "reports/html_text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/raw_ostream.h>

namespace vramscope::html {

std::string escape(std::string_view text) {
  std::string out;
  llvm::raw_string_ostream stream(out);
  llvm::printHTMLEscaped(llvm::json::isUTF8(text) ? std::string(text) : llvm::json::fixUTF8(text),
                         stream);
  return out;
}

}  // namespace vramscope::html
