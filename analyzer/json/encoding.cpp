#include "analyzer/json/encoding.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/ConvertUTF.h>

namespace vramscope {

std::string decodeText(std::string_view bytes) {
  constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";
  if (bytes.starts_with(kUtf8Mark)) return std::string(bytes.substr(kUtf8Mark.size()));
  std::string text(bytes);
  const llvm::ArrayRef<char> raw(text.data(), text.size());
  std::string converted;
  if (llvm::hasUTF16ByteOrderMark(raw) && llvm::convertUTF16ToUTF8String(raw, converted))
    return converted;
  return text;
}

}  // namespace vramscope
