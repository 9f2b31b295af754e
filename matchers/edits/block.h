#pragma once

// The statements of one block as text: where each stands, and how to take one out or put one in so
// that the file keeps its format. A gap has the number of the statement that it comes before.

#include <llvm/ADT/StringSet.h>

#include "matchers/edits/edits.h"
#include "matchers/source_index.h"

namespace vramscope::edits {

class Block {
 public:
  struct Statement {
    const clang::Stmt* code = nullptr;
    unsigned begin = 0;
    unsigned end = 0;            ///< After its semicolon.
    bool isCheckedNext = false;  ///< It declares a result, which the next statement reads.
  };

  /// A call that assigns its result and the check of that result count as one statement.
  /// Empty if its braces or the borders of its statements come from a macro or another file.
  static std::optional<Block> read(const clang::CompoundStmt& code, const clang::ASTContext& ast,
                                   SourceIndex& index);

  llvm::ArrayRef<Statement> statements() const { return statements_; }
  const Statement& operator[](size_t index) const { return statements_[index]; }
  llvm::StringRef text(unsigned begin, unsigned end) const { return text_.slice(begin, end); }
  llvm::StringRef text(size_t index) const;

  /// These give nothing for a place in another file.
  std::optional<unsigned> offsetOf(const Location& place) const;
  std::optional<unsigned> offsetOf(clang::SourceLocation place) const;
  /// Where an expression is written; empty if a macro supplies part of it.
  std::optional<std::pair<unsigned, unsigned>> rangeOf(clang::SourceRange range) const;
  /// The last gap before an offset, and the first after it.
  size_t gapBefore(unsigned offset) const;
  size_t gapAfter(unsigned offset) const;

  /// Where a name stands between two offsets, in inactive code too, or a macro of the file whose
  /// definition has it under any flags.
  std::vector<unsigned> occurrences(llvm::StringRef name, unsigned begin, unsigned end) const;
  struct Directives {
    bool hasConditions = false;
    bool hasPragma = false;
    bool isNeutral = true;  ///< Both ends are in one branch, and see the same macros.
  };
  Directives directivesBetween(unsigned begin, unsigned end) const;

  /// Whether a pragma may apply to a statement.
  bool hasPragma(size_t index) const;

  /// Whether lines can be put after the statement before a gap.
  bool isOpen(size_t gap) const;
  bool hasBlankLine(size_t gap) const;
  /// Each text becomes a line, indented like the statement `like`.
  Edit insertion(size_t gap, size_t like, llvm::ArrayRef<std::string> texts, unsigned rank) const;
  /// A statement with the comment that ends its line, and the edit that takes both out.
  std::string withComment(size_t index) const;
  Edit removal(size_t index) const;

 private:
  Block(const clang::ASTContext& ast, clang::FileID file) : ast_(&ast), file_(file) {}

  /// The blanks or the comment from a statement to the end of its line; empty if there is more.
  std::optional<llvm::StringRef> restOfLine(size_t index) const;
  /// A name, and those of the file's macros that have it.
  llvm::StringSet<> spellingsOf(llvm::StringRef name) const;
  void forEachToken(unsigned begin, unsigned end,
                    llvm::function_ref<void(const clang::Token&, unsigned offset)> visit) const;

  const clang::ASTContext* ast_;
  clang::FileID file_;
  std::string name_;
  llvm::StringRef text_;
  unsigned brace_ = 0;
  std::vector<Statement> statements_;
};

}  // namespace vramscope::edits
