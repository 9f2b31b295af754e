#include "matchers/missing_headers.h"

#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Sema.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringMap.h>

#include "matchers/text_scan.h"

namespace vramscope {
namespace {

using llvm::StringRef;

/// A quoted header is the project's own, and a configuration's macros may decide any size.
bool isForeign(const clang::SourceManager& sources, clang::SourceLocation include) {
  StringRef name(sources.getCharacterData(include));
  if (!name.consume_front("<")) return false;
  name = name.take_until([](char c) { return c == '>'; });
  return !name.contains_insensitive("conf") && !isGpuHeader(name);
}

/// The functions and the variables of the user's code, by their plain names.
class Declarations : public clang::DynamicRecursiveASTVisitor {
 public:
  explicit Declarations(SourceIndex& index) : index_(index) {}

  bool TraverseDecl(clang::Decl* one) override {
    return one == nullptr || !(isa<clang::TranslationUnitDecl>(one) || isUsers(one)) ||
           clang::DynamicRecursiveASTVisitor::TraverseDecl(one);
  }
  bool TraverseStmt(clang::Stmt* /*statement*/) override { return true; }
  bool VisitFunctionDecl(clang::FunctionDecl* function) override {
    if (function->doesThisDeclarationHaveABody()) bodies.push_back(function);
    if (isa<clang::CXXConstructorDecl, clang::CXXDestructorDecl>(function))
      byName[cast<clang::CXXMethodDecl>(function)->getParent()->getName()].push_back(function);
    else
      byName[function->getIdentifier() != nullptr ? function->getName() : kOperator].push_back(
          function);
    return true;
  }
  bool VisitVarDecl(clang::VarDecl* variable) override {
    if (variable->hasGlobalStorage()) byName[variable->getName()].push_back(variable);
    return true;
  }

  /// Any text may use an operator.
  static constexpr StringRef kOperator = "operator";
  llvm::StringMap<std::vector<const clang::ValueDecl*>> byName;
  std::vector<const clang::FunctionDecl*> bodies;

 private:
  bool isUsers(const clang::Decl* one) {
    return index_.fileAt(one->getLocation()).origin == ir::Origin::User;
  }

  SourceIndex& index_;
};

class Losses {
 public:
  Losses(clang::Sema& sema, SourceIndex& index) : sema_(sema), index_(index), declared_(index) {
    declared_.TraverseDecl(sema.getASTContext().getTranslationUnitDecl());
  }

  std::optional<LostBodies> find(llvm::ArrayRef<ir::Diagnostic> errors) {
    for (const ir::Diagnostic& error : errors)
      if (error.lacksHeader() ? !isForeignInclude(error)
                              : llvm::none_of(declared_.bodies, [&](const auto* function) {
                                  return holds(function, error);
                                }))
        return std::nullopt;
    LostBodies lost;
    for (const clang::FunctionDecl* function : declared_.bodies) {
      const bool hasError =
          llvm::any_of(errors, [&](const auto& error) { return holds(function, error); });
      if (function->isInvalidDecl() || isDeviceOnly(function)) continue;
      const Named named = namedBy(function);
      // Clang drops a use of what it could not declare, and says nothing.
      if (!hasError && !named.hasInvalid) continue;
      if (named.hasCuda || function->isMain() || function->isTemplated() ||
          function->getReturnType()->isRecordType() ||
          isa<clang::CXXConstructorDecl, clang::CXXDestructorDecl>(function))
        return std::nullopt;
      lost[function->getCanonicalDecl()] = {named.values.begin(), named.values.end()};
    }
    return lost;
  }

 private:
  struct Named {
    llvm::SetVector<const clang::ValueDecl*> values;
    bool hasInvalid = false;
    bool hasCuda = false;
  };

  bool isForeignInclude(const ir::Diagnostic& error) const {
    const clang::SourceManager& sources = index_.sources();
    for (auto file = sources.fileinfo_begin(); file != sources.fileinfo_end(); ++file)
      if (const clang::FileID id = sources.translateFile(file->first);
          index_.file(id).name == error.file)
        return isForeign(sources, sources.translateLineCol(id, error.line, error.column));
    return false;
  }

  bool holds(const clang::FunctionDecl* function, const ir::Diagnostic& error) const {
    const clang::SourceManager& sources = index_.sources();
    return index_.fileAt(function->getLocation()).name == error.file &&
           sources.getExpansionLineNumber(function->getBeginLoc()) <= error.line &&
           error.line <= sources.getExpansionLineNumber(function->getEndLoc());
  }

  std::vector<std::string> wordsOf(const clang::Decl* one) const {
    const clang::SourceManager& sources = index_.sources();
    const std::string text =
        clang::Lexer::getSourceText(sources.getExpansionRange(one->getSourceRange()), sources,
                                    sema_.getLangOpts())
            .str();
    std::vector<std::string> words;
    for (const TextToken& token : scanText(text).tokens)
      if (token.isName || token.text == "<<<") words.emplace_back(token.text);
    return words;
  }

  /// It looks through macros, and through functions that have no code of their own to call.
  Named namedBy(const clang::FunctionDecl* function) const {
    clang::Preprocessor& preprocessor = sema_.getPreprocessor();
    llvm::SetVector<std::string, std::vector<std::string>, std::set<std::string>> words;
    words.insert(Declarations::kOperator.str());
    words.insert_range(wordsOf(function));
    Named named;
    for (size_t i = 0; i < words.size(); ++i) {
      const std::string word = words[i];
      named.hasCuda |= word == "<<<" || isCudaName(word);
      if (const auto* macro = preprocessor.getMacroInfo(preprocessor.getIdentifierInfo(word)))
        for (const clang::Token& token : macro->tokens())
          words.insert(preprocessor.getSpelling(token));
      for (const clang::ValueDecl* value : declared_.byName.lookup(word)) {
        named.hasInvalid |= value->isInvalidDecl();
        if (value->isInvalidDecl() || value->isTemplated())
          words.insert_range(wordsOf(value));
        else if (value->getCanonicalDecl() != function->getCanonicalDecl())
          named.values.insert(cast<clang::ValueDecl>(value->getCanonicalDecl()));
      }
    }
    return named;
  }

  clang::Sema& sema_;
  SourceIndex& index_;
  Declarations declared_;
};

}  // namespace

std::optional<LostBodies> findLostBodies(clang::Sema& sema, SourceIndex& index,
                                         llvm::ArrayRef<ir::Diagnostic> errors) {
  if (errors.empty() || !errors.front().lacksHeader()) return std::nullopt;
  return Losses(sema, index).find(errors);
}

}  // namespace vramscope
