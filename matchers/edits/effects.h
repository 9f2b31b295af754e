#pragma once

// What statements may read and write in the host's memory, as far as their text shows. It tells
// whether a statement may be moved past others. What is not understood may write anywhere.

#include "matchers/source_index.h"

namespace vramscope::edits {

/// Visits a statement and all in it, each with the way to it, which ends in itself.
using Ancestry = llvm::ArrayRef<const clang::Stmt*>;
void walk(const clang::Stmt* statement, llvm::function_ref<void(Ancestry)> visit);

/// Whether a statement reads the value of its operand.
bool isLoad(const clang::Stmt* statement);
/// The name of the function that a statement calls; empty for any other statement.
llvm::StringRef calleeName(const clang::Stmt* statement);
/// The variable that an expression is, without its casts; or null.
const clang::VarDecl* variableOf(const clang::Expr* expression);
/// The nearest of a statement's ancestors that is no parenthesis and no cast of a pointer.
Ancestry userOf(Ancestry way);

struct Place {
  const clang::VarDecl* variable = nullptr;  ///< Null for anywhere.
  bool isBehind = false;                     ///< It is what the variable points to.
  bool operator==(const Place&) const = default;
};

struct Effects {
  llvm::SmallVector<Place> writes;
  bool writesOnCard = false;  ///< That includes managed and mapped memory.
};

class EffectFinder {
 public:
  EffectFinder(const clang::FunctionDecl& function, SourceIndex& index)
      : function_(function), index_(index) {}

  /// Leaves out what the statement does to the variables that it declares.
  Effects effectsOf(const clang::Stmt* statement, int depth = 0) const;
  /// What the value of an expression depends on; empty if it does more than compute that.
  std::optional<llvm::SmallVector<Place>> inputsOf(const clang::Expr* expression) const;
  /// Empty for a literal or a temporary.
  std::optional<Place> pointeeOf(const clang::Expr* pointer) const;

  /// `isPageable` says that the card cannot write there.
  bool mayChange(const Effects& effects, Place place, bool isPageable = false) const;

 private:
  std::optional<Place> placeOf(const clang::Expr* lvalue) const;
  bool isLibrary(const clang::Decl* declaration) const;
  void addCall(const clang::CallExpr& call, Effects& effects, int depth) const;
  void addLibraryCall(const clang::FunctionDecl& callee,
                      llvm::ArrayRef<const clang::Expr*> arguments, Effects& effects) const;
  /// Whether no pointer can lead to a variable.
  bool isPrivate(const clang::VarDecl* variable) const;
  /// Whether a place is an object of its own: a variable, or all that one was ever allocated.
  bool isWhole(Place place) const;

  const clang::FunctionDecl& function_;
  SourceIndex& index_;
};

}  // namespace vramscope::edits
