#pragma once

// What the text of a source file says, whether or not it is compiled.

#include <llvm/ADT/StringRef.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/options.h"

namespace clang {
class LangOptions;
}

namespace vramscope {

/// A name of the CUDA API table, outside comments and strings.
struct ApiMention {
  std::string name;
  size_t offset = 0;
  unsigned line = 0;
  unsigned column = 0;
  bool inMacro = false;
};

/// A token outside comments. `text` lies in the scanned text.
struct TextToken {
  std::string_view text;
  size_t offset = 0;
  unsigned line = 0;
  unsigned column = 0;
  bool isName = false;
  bool startsLine = false;
};

struct TextScan {
  std::vector<TextToken> tokens;
  std::vector<ApiMention> mentions;
  std::vector<AllowComment> allowances;
};

/// cudaMalloc, cuMemAlloc, CUdeviceptr, cublasSgemm, and the namespaces of GPU containers.
bool isCudaName(llvm::StringRef name);
/// A header of a GPU's runtime, as `#include` spells it.
bool isCudaHeader(llvm::StringRef name);
/// The same, or one that may belong to a library for the GPU.
bool isGpuHeader(llvm::StringRef name);

/// The dialect in which to lex a file whose flags are not known.
const clang::LangOptions& scanLanguage();

/// A NUL must follow `text`, as it does in a string or a memory buffer.
TextScan scanText(std::string_view text);

}  // namespace vramscope
