#include "analyzer/text_scan.h"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringRef.h>

#include "analyzer/cuda/api_table.h"

namespace vramscope {
namespace {

bool isWordChar(char c) { return llvm::isAlnum(c) || c == '_'; }

class Scanner {
 public:
  explicit Scanner(llvm::StringRef text) : text_(text) {}

  TextScan run() {
    if (text_.starts_with("\xEF\xBB\xBF")) position_ = 3;
    while (position_ < text_.size()) token();
    return std::move(scan_);
  }

 private:
  void token() {
    const llvm::StringRef rest = text_.substr(position_);
    if (rest.starts_with("//")) return comment(rest.take_front(rest.find('\n')), 0);
    if (rest.starts_with("/*")) return comment(rest.take_front(rest.find("*/", 2)), 2);
    if (rest.starts_with("\\\n")) return advance(2);
    if (rest.starts_with("\\\r\n")) return advance(3);
    if (rest.front() == '\n') inMacro_ = false;
    if (llvm::isSpace(rest.front())) return advance(1);
    noteCode();
    if (rest.front() == '#' && rest.drop_front().ltrim(" \t").starts_with("define"))
      inMacro_ = true;
    if (rest.front() == '"' || rest.front() == '\'') return advance(quotedLength(rest));
    if (!isWordChar(rest.front())) return advance(1);
    word(rest);
  }

  void word(llvm::StringRef rest) {
    const bool number = llvm::isDigit(rest.front());
    const llvm::StringRef name =
        rest.take_while([&](char c) { return isWordChar(c) || (number && c == '\''); });
    const llvm::StringRef after = rest.drop_front(name.size());
    if (name.ends_with("R") && after.starts_with("\"")) {
      const std::string closer = ")" + after.slice(1, after.find('(')).str() + "\"";
      return advance(rest.take_front(rest.find(closer)).size() + closer.size());
    }
    if (name.starts_with("cu") && cuda::isMemoryApi(name))
      scan_.mentions.push_back({name.str(), position_, line_,
                                static_cast<unsigned>(position_ - lineStart_ + 1), inMacro_});
    advance(name.size());
  }

  static size_t quotedLength(llvm::StringRef rest) {
    size_t i = 1;
    while (i < rest.size() && rest[i] != rest.front() && rest[i] != '\n')
      i += rest[i] == '\\' ? 2 : 1;
    return i + 1;
  }

  void comment(llvm::StringRef text, size_t closerLength) {
    llvm::StringRef body = text.ltrim("/*!< \t");
    const bool addressed = body.consume_front("vramscope:");
    body = body.ltrim();
    if (addressed && body.consume_front("allow(")) {
      const auto [rules, reason] = body.split(')');
      llvm::SmallVector<llvm::StringRef> names;
      rules.split(names, ',');
      for (const llvm::StringRef rule : names)
        scan_.allowances.push_back({rule.trim().str(), reason.ltrim(" \t:-").rtrim().str(), line_,
                                    codeLine_ == line_ ? line_ : 0});
    }
    advance(text.size() + closerLength);
  }

  void noteCode() {
    codeLine_ = line_;
    for (; placed_ < scan_.allowances.size(); ++placed_)
      if (scan_.allowances[placed_].appliesTo == 0) scan_.allowances[placed_].appliesTo = line_;
  }

  void advance(size_t length) {
    for (; length > 0 && position_ < text_.size(); --length) {
      if (text_[position_++] != '\n') continue;
      ++line_;
      lineStart_ = position_;
    }
  }

  llvm::StringRef text_;
  TextScan scan_;
  size_t position_ = 0;
  size_t lineStart_ = 0;
  size_t placed_ = 0;
  unsigned line_ = 1;
  unsigned codeLine_ = 0;
  bool inMacro_ = false;
};

}  // namespace

TextScan scanText(std::string_view text) {
  // To the compiler, a carriage return on its own ends a line too.
  std::string plain(text);
  for (size_t at = 0; (at = plain.find('\r', at)) != std::string::npos; ++at)
    if (plain[at + 1] != '\n') plain[at] = '\n';
  return Scanner(plain).run();
}

}  // namespace vramscope
