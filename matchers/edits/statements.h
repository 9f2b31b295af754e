#pragma once

// What the text of a statement shows about its jumps, its call of CUDA and a pointer that it names.

#include "matchers/edits/effects.h"

namespace vramscope::edits {

void forEachMention(const clang::Stmt* code, const clang::VarDecl* variable,
                    llvm::function_ref<void(Ancestry)> visit);
bool mentions(const clang::Stmt* code, const clang::VarDecl* variable);

/// Whether a variable, where it is named, is read and no more; a callee may do that by reference.
bool isOnlyRead(Ancestry way, int depth = 0);
/// Whether the value of a pointer variable, where it is named, goes no further than to one call.
bool isOnlyLent(Ancestry way, int depth = 0);
/// The variables that a function's code sets from a pointer variable, or from one of those.
llvm::SmallVector<const clang::VarDecl*> copiesOf(const clang::Stmt* code,
                                                  const clang::VarDecl* pointer);

struct Jumps {
  bool returns = false;  ///< By a return or a throw.
  bool breaks = false;   ///< By a break or a continue.
};
Jumps jumpsOutOf(const clang::Stmt* statement);
/// Whether control can come into a block other than at its top.
bool hasSideEntry(const clang::FunctionDecl& function, const clang::CompoundStmt& block);

/// Whether a statement, through any calls, chooses or resets the card or asks what is free on it.
bool dependsOnOrder(const clang::Stmt* statement);

/// The variable that a statement begins by setting, if it only carries the results of CUDA's calls
/// to the checks that follow them at once; else null. Its value matters nowhere else.
const clang::VarDecl* statusSetBy(const clang::Stmt* statement);

/// The one call of CUDA's that a statement always makes with a buffer; else null. All else in it
/// must only check the result.
const clang::CallExpr* soleCall(const clang::Stmt* statement, const clang::VarDecl* pointer,
                                const EffectFinder& finder);

}  // namespace vramscope::edits
