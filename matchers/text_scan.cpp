#include "matchers/text_scan.h"

#include <clang/Basic/LangOptions.h>
#include <clang/Lex/Lexer.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

#include <utility>

#include "analyzer/program/api_table.h"

namespace vramscope {
namespace {

using llvm::StringRef;

class Scanner {
 public:
  explicit Scanner(StringRef text)
      : text_(text), lexer_({}, scanLanguage(), text.begin(), text.begin(), text.end()) {
    lexer_.SetCommentRetentionState(true);
  }

  TextScan run() {
    bool afterHash = false;
    bool newLine = false;
    for (clang::Token token = next(); token.isNot(clang::tok::eof); token = next()) {
      if (token.isAtStartOfLine()) inMacro_ = afterHash = false;
      newLine |= token.isAtStartOfLine();
      const StringRef spelling = enter(token);
      if (token.is(clang::tok::comment)) {
        readComment(spelling);
        continue;
      }
      noteCode();
      scan_.tokens.push_back({{lexer_.getBufferLocation() - token.getLength(), token.getLength()},
                              position_,
                              line_,
                              static_cast<unsigned>(position_ - lineStart_ + 1),
                              token.is(clang::tok::raw_identifier),
                              std::exchange(newLine, false)});
      if (token.is(clang::tok::raw_identifier)) readName(spelling, afterHash);
      afterHash = token.is(clang::tok::hash);
    }
    return std::move(scan_);
  }

 private:
  clang::Token next() {
    clang::Token token{};
    lexer_.LexFromRawLexer(token);
    return token;
  }

  /// Moves to the first character of the token just lexed. Returns it without line splices.
  StringRef enter(const clang::Token& token) {
    const char* end = lexer_.getBufferLocation();
    const char* at = end - token.getLength();
    moveTo(at + clang::Lexer::getCharAndSizeNoWarn(at, scanLanguage()).Size - 1);
    if (!token.needsCleaning()) return {at, token.getLength()};
    cleaned_.clear();
    while (at < end) {
      const auto [character, size] = clang::Lexer::getCharAndSizeNoWarn(at, scanLanguage());
      cleaned_ += character;
      at += size;
    }
    return cleaned_;
  }

  /// To the compiler, a carriage return on its own ends a line too.
  void moveTo(const char* place) {
    for (const char* at = text_.begin() + position_; at < place; ++at) {
      ++position_;
      if (*at != '\n' && (*at != '\r' || at[1] == '\n')) continue;
      ++line_;
      lineStart_ = position_;
    }
  }

  void readName(StringRef name, bool afterHash) {
    if (afterHash && name == "define") inMacro_ = true;
    if (name.starts_with("cu") && cuda::isMemoryApi(name))
      scan_.mentions.push_back({name.str(), position_, line_,
                                static_cast<unsigned>(position_ - lineStart_ + 1), inMacro_});
  }

  void readComment(StringRef text) {
    if (text.starts_with("/*")) text.consume_back("*/");
    StringRef body = text.ltrim("/*!< \t");
    if (!body.consume_front("vramscope:")) return;
    body = body.ltrim();
    if (!body.consume_front("allow(")) return;
    const auto [rules, reason] = body.split(')');
    llvm::SmallVector<StringRef> names;
    rules.split(names, ',');
    for (const StringRef rule : names)
      scan_.allowances.push_back({rule.trim().str(), reason.ltrim(" \t:-").rtrim().str(), line_,
                                  codeLine_ == line_ ? line_ : 0});
  }

  void noteCode() {
    codeLine_ = line_;
    for (; placed_ < scan_.allowances.size(); ++placed_)
      if (scan_.allowances[placed_].appliesTo == 0) scan_.allowances[placed_].appliesTo = line_;
  }

  StringRef text_;
  clang::Lexer lexer_;
  TextScan scan_;
  std::string cleaned_;
  size_t position_ = 0;
  size_t lineStart_ = 0;
  size_t placed_ = 0;
  unsigned line_ = 1;
  unsigned codeLine_ = 0;
  bool inMacro_ = false;
};

}  // namespace

bool isCudaName(llvm::StringRef name) {
  static constexpr auto kPrefixes = std::to_array<llvm::StringRef>(
      {"cuda", "cu", "cublas", "cudnn", "cufft", "curand", "cusolver", "cusparse", "nccl", "hip"});
  if (name == "thrust" || name == "rmm" || name == "cuda" || name == "CUdeviceptr") return true;
  return llvm::any_of(kPrefixes, [&](llvm::StringRef prefix) {
    return name.size() > prefix.size() && name.starts_with(prefix) &&
           llvm::isUpper(name[prefix.size()]);
  });
}

bool isCudaHeader(llvm::StringRef name) {
  return name == "cuda.h" || name.starts_with("cuda_runtime") || name.starts_with("thrust/") ||
         name.starts_with("hip/");
}

bool isGpuHeader(llvm::StringRef name) {
  static const llvm::Regex kParts(
      "(^|[/_])(cu|nv|nccl|npp|hip|roc|rmm|thrust|torch|aten|c10|kokkos|raja|sycl|optix)|gpu|cuda",
      llvm::Regex::IgnoreCase);
  return kParts.match(name) && !name.starts_with("curl") && !name.starts_with("curses");
}

const clang::LangOptions& scanLanguage() {
  static const clang::LangOptions kOptions = [] {
    clang::LangOptions options;
    options.CPlusPlus = options.CPlusPlus11 = options.CPlusPlus14 = options.CUDA = 1;
    options.LineComment = options.RawStringLiterals = 1;
    return options;
  }();
  return kOptions;
}

TextScan scanText(std::string_view text) { return Scanner(text).run(); }

}  // namespace vramscope
