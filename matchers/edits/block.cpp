#include "matchers/edits/block.h"

#include "matchers/edits/statements.h"

namespace vramscope::edits {

using namespace clang;

std::optional<Block> Block::read(const CompoundStmt& code, const ASTContext& ast,
                                 SourceIndex& index) {
  const SourceManager& sources = ast.getSourceManager();
  if (code.getLBracLoc().isMacroID() || code.getRBracLoc().isMacroID()) return std::nullopt;
  Block block(ast, sources.getFileID(code.getLBracLoc()));
  block.name_ = index.file(block.file_).name;
  block.text_ = sources.getBufferData(block.file_);
  block.brace_ = *block.offsetOf(code.getLBracLoc());
  const VarDecl* status = nullptr;
  for (const Stmt* one : code.body()) {
    const VarDecl* before = std::exchange(status, statusSetBy(one));
    bool checks = before != nullptr && status != before && mentions(one, before);
    if (checks && isa<DeclStmt>(block.statements_.back().code))
      block.statements_.back().isCheckedNext = std::exchange(checks, false);
    const CharSourceRange range = sources.getExpansionRange(one->getSourceRange());
    const std::optional<unsigned> begin = block.offsetOf(range.getBegin());
    std::optional<unsigned> end =
        block.offsetOf(Lexer::getLocForEndOfToken(range.getEnd(), 0, sources, ast.getLangOpts()));
    if (!begin || !end) return std::nullopt;
    const std::optional<Token> next =
        Lexer::findNextToken(range.getEnd(), sources, ast.getLangOpts());
    if (next && next->is(tok::semi)) end = block.offsetOf(next->getEndLoc());
    // The statements of one macro, and a semicolon after them, count as the first of them.
    if (checks || (!block.statements_.empty() && *begin < block.statements_.back().end)) {
      Statement& last = block.statements_.back();
      last.end = std::max(last.end, *end);
      if (!isa<NullStmt>(one))
        last.code = CompoundStmt::Create(
            ast, {const_cast<Stmt*>(last.code), const_cast<Stmt*>(one)}, {}, {}, {});
      continue;
    }
    block.statements_.push_back({one, *begin, *end});
  }
  return block;
}

StringRef Block::text(size_t index) const {
  return text(statements_[index].begin, statements_[index].end);
}

std::optional<unsigned> Block::offsetOf(const Location& place) const {
  if (place.file != name_ || place.line == 0) return std::nullopt;
  return offsetOf(
      ast_->getSourceManager().translateLineCol(file_, place.line, std::max(place.column, 1U)));
}

std::optional<unsigned> Block::offsetOf(SourceLocation place) const {
  const auto [file, offset] = ast_->getSourceManager().getDecomposedExpansionLoc(place);
  return file == file_ ? std::optional(offset) : std::nullopt;
}

std::optional<std::pair<unsigned, unsigned>> Block::rangeOf(SourceRange range) const {
  const CharSourceRange written = Lexer::makeFileCharRange(
      CharSourceRange::getTokenRange(range), ast_->getSourceManager(), ast_->getLangOpts());
  if (written.isInvalid() || !offsetOf(written.getBegin())) return std::nullopt;
  return std::pair(*offsetOf(written.getBegin()), *offsetOf(written.getEnd()));
}

size_t Block::gapBefore(unsigned offset) const {
  return llvm::count_if(statements_, [&](const Statement& one) { return one.end <= offset; });
}

size_t Block::gapAfter(unsigned offset) const {
  return std::min(gapBefore(offset) + 1, statements_.size());
}

void Block::forEachToken(unsigned begin, unsigned end,
                         llvm::function_ref<void(const Token&, unsigned)> visit) const {
  Lexer lexer(ast_->getSourceManager().getLocForStartOfFile(file_), ast_->getLangOpts(),
              text_.begin(), text_.begin() + begin, text_.end());
  for (Token token{}; !lexer.LexFromRawLexer(token) && *offsetOf(token.getLocation()) < end;)
    visit(token, *offsetOf(token.getLocation()));
}

llvm::StringSet<> Block::spellingsOf(StringRef name) const {
  llvm::StringSet<> names{name};
  for (size_t before = 0; std::exchange(before, names.size()) != names.size();)
    for (size_t at = 0; (at = text_.find("define", at + 1)) != StringRef::npos;) {
      if (!text_.take_front(at).rtrim(" \t").ends_with("#")) continue;
      size_t end = text_.find('\n', at);
      while (end != StringRef::npos && text_.take_front(end).rtrim('\r').ends_with("\\"))
        end = text_.find('\n', end + 1);
      const StringRef rest = text_.slice(at, end).drop_while(llvm::isAlpha).ltrim();
      const StringRef macro = rest.take_while([](char c) { return isAsciiIdentifierContinue(c); });
      const size_t head = macro.end() - text_.begin();
      const size_t body = text_.substr(head).starts_with("(") ? text_.find(')', head) : head;
      llvm::StringSet<> parameters;
      forEachToken(head, std::min(end, text_.size()), [&](const Token& token, unsigned offset) {
        if (!token.is(tok::raw_identifier)) return;
        const StringRef word = token.getRawIdentifier();
        if (offset < body)
          parameters.insert(word);
        else if (names.contains(word) && !parameters.contains(word))
          names.insert(macro);
      });
    }
  return names;
}

std::vector<unsigned> Block::occurrences(StringRef name, unsigned begin, unsigned end) const {
  const llvm::StringSet<> names = spellingsOf(name);
  std::vector<unsigned> found;
  forEachToken(begin, end, [&](const Token& token, unsigned offset) {
    if (token.is(tok::raw_identifier) && names.contains(token.getRawIdentifier()))
      found.push_back(offset);
  });
  return found;
}

Block::Directives Block::directivesBetween(unsigned begin, unsigned end) const {
  Directives found;
  int depth = 0;
  bool isName = false;
  forEachToken(begin, end, [&](const Token& token, unsigned) {
    if (std::exchange(isName, token.is(tok::hash)) && token.is(tok::raw_identifier)) {
      const StringRef name = token.getRawIdentifier();
      found.hasConditions |= name.starts_with("if");
      found.hasPragma |= name == "pragma";
      if (name.starts_with("if"))
        ++depth;
      else if (name == "endif" || name.starts_with("el"))
        found.isNeutral &= depth > 0;
      else
        found.isNeutral &= name == "pragma";
      if (name == "endif") --depth;
    }
  });
  found.isNeutral &= depth == 0;
  return found;
}

bool Block::hasPragma(size_t index) const {
  return directivesBetween(index == 0 ? brace_ : statements_[index - 1].end, statements_[index].end)
      .hasPragma;
}

std::optional<StringRef> Block::restOfLine(size_t index) const {
  const size_t end = text_.find('\n', statements_[index].end);
  const StringRef rest = text_.slice(statements_[index].end, end).rtrim('\r');
  const StringRef words = rest.trim();
  const bool isComment = (words.starts_with("//") && !words.ends_with("\\")) ||
                         (words.starts_with("/*") && words.find("*/", 2) + 2 == words.size());
  return end != StringRef::npos && (words.empty() || isComment) ? std::optional(rest)
                                                                : std::nullopt;
}

bool Block::isOpen(size_t gap) const {
  return gap > 0 && !statements_[gap - 1].isCheckedNext && restOfLine(gap - 1);
}

bool Block::hasBlankLine(size_t gap) const {
  const StringRef next = text_.substr(text_.find('\n', statements_[gap - 1].end) + 1);
  return next.split('\n').first.trim().empty();
}

Edit Block::insertion(size_t gap, size_t like, ArrayRef<std::string> texts, unsigned rank) const {
  const size_t end = text_.find('\n', statements_[gap - 1].end);
  const StringRef indent = text_.substr(text_.rfind('\n', statements_[like].begin) + 1)
                               .take_while(isHorizontalWhitespace);
  Edit edit{.offset = static_cast<unsigned>(end + 1), .rank = rank};
  for (const std::string& line : texts)
    edit.text += indent.str() + line + (text_[end - 1] == '\r' ? "\r\n" : "\n");
  return edit;
}

std::string Block::withComment(size_t index) const {
  return (text(index) + restOfLine(index).value_or("").rtrim()).str();
}

Edit Block::removal(size_t index) const {
  const Statement& one = statements_[index];
  const StringRef blanks = text_.substr(one.end).take_while(isHorizontalWhitespace);
  return {one.begin,
          one.end - one.begin + static_cast<unsigned>(restOfLine(index).value_or(blanks).size())};
}

}  // namespace vramscope::edits
