#include "project/discovery/sources.h"

#include <clang/Lex/Lexer.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MemoryBuffer.h>

#include "matchers/text_scan.h"

namespace vramscope {
namespace {

using llvm::StringRef;

/// In any case: `.CU` is `.cu`.
bool hasExtension(const Path& file, std::initializer_list<StringRef> extensions) {
  return llvm::is_contained(extensions, StringRef(file.extension().native()).lower());
}

void appendSources(const Path& folder, bool withGo, std::vector<Path>& files) {
  for (Path& entry : listFolder(folder)) {
    std::error_code error;
    if (std::filesystem::is_directory(std::filesystem::symlink_status(entry, error))) {
      if (!isToolFolder(entry)) appendSources(entry, withGo, files);
    } else if ((isSourceFile(entry) || (withGo && entry.extension() == ".go")) && isFile(entry)) {
      files.push_back(std::move(entry));
    }
  }
}

class OutlineScanner {
 public:
  explicit OutlineScanner(StringRef text)
      : text_(text), lexer_({}, scanLanguage(), text.begin(), text.begin(), text.end()) {}

  Outline scan() {
    clang::Token previous;
    previous.startToken();
    for (clang::Token token = next(); token.isNot(clang::tok::eof); token = next()) {
      if (token.is(clang::tok::lesslessless) && !isName(previous, "operator"))
        outline_.usesCudaSyntax = true;
      if (token.is(clang::tok::l_paren) && isName(previous, "main")) outline_.definesMain = true;
      if (token.is(clang::tok::raw_identifier)) visitName(token.getRawIdentifier(), previous);
      previous = token;
    }
    outline_.mentionsCuda |= outline_.usesCudaSyntax;
    return std::move(outline_);
  }

 private:
  static bool isName(const clang::Token& token, StringRef name) {
    return token.is(clang::tok::raw_identifier) && token.getRawIdentifier() == name;
  }

  clang::Token next() {
    clang::Token token;
    lexer_.LexFromRawLexer(token);
    return token;
  }

  void visitName(StringRef name, const clang::Token& previous) {
    const bool isDirective = previous.is(clang::tok::hash) && previous.isAtStartOfLine();
    if (isDirective && name == "include")
      readInclude();
    else if (isDirective && name.starts_with("if"))
      depth_ += std::exchange(mayBeGuard_, false) && name == "ifndef" ? 0 : 1;
    else if (isDirective && name == "endif")
      --depth_;
    else if (name == "__global__")
      outline_.usesCudaSyntax = true;
    else if (!outline_.mentionsCuda)
      outline_.mentionsCuda = isCudaName(name);
    outline_.callsHip |=
        depth_ == 0 && name.starts_with("hip") && isCudaName(name) && !isName(previous, "define");
  }

  /// A header's name is no token outside the preprocessor, so it is cut from the text.
  void readInclude() {
    StringRef rest = text_.drop_front(lexer_.getCurrentBufferOffset()).ltrim(" \t");
    const bool angled = rest.consume_front("<");
    if (!angled && !rest.consume_front("\"")) return;
    const StringRef name = rest.substr(0, rest.find_first_of(angled ? ">\r\n" : "\"\r\n"));
    outline_.includes.push_back({name.str(), angled});
    outline_.includesHip |= name == "hip/hip_runtime.h" && depth_ == 0;
    const bool isOfTorch =
        name.starts_with("torch/") || name.starts_with("ATen/") || name.starts_with("c10/");
    outline_.mayIncludeTorch |= isOfTorch;
    outline_.includesTorch |= isOfTorch && depth_ == 0;
    outline_.mentionsCuda |= isCudaHeader(name) || (isOfTorch && depth_ == 0);
  }

  StringRef text_;
  clang::Lexer lexer_;
  Outline outline_;
  int depth_ = 0;  ///< Of conditional directives, without a header's guard.
  bool mayBeGuard_ = true;
};

}  // namespace

bool isCudaFile(const Path& file) { return hasExtension(file, {".cu", ".cuh", ".hip"}); }

bool isUnitFile(const Path& file) {
  return hasExtension(file, {".cu", ".hip", ".cpp", ".cc", ".cxx", ".c++", ".c"}) &&
         !llvm::StringRef(file.stem().native()).equals_insensitive("makefile");
}

bool isSourceFile(const Path& file) {
  return isUnitFile(file) ||
         hasExtension(file, {".cuh", ".h", ".hpp", ".hh", ".hxx", ".inl", ".inc", ".ipp", ".tpp"});
}

bool isToolFolder(const Path& folder) {
  const std::string name = folder.filename();
  return name.starts_with('.') || name == "node_modules" || name == "CMakeFiles" ||
         name == "meson-private" || isFile(folder / "CACHEDIR.TAG") ||
         isFile(folder / "pyvenv.cfg") || isFile(folder / ".cargo-checksum.json");
}

std::vector<Path> listSources(const Path& folder, bool withGo) {
  std::vector<Path> files;
  appendSources(folder, withGo, files);
  return files;
}

const Outline& Outlines::of(const Path& file) {
  const auto [entry, isNew] = known_.try_emplace(file.native());
  if (isNew)
    if (const auto buffer = llvm::MemoryBuffer::getFile(file.native()))
      entry->second = OutlineScanner((*buffer)->getBuffer()).scan();
  return entry->second;
}

}  // namespace vramscope
