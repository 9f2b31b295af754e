#pragma once

// One buffer in the block that allocates it: its pointer, its free, and all that needs it between.

#include <set>

#include "matchers/edits/block.h"
#include "matchers/edits/statements.h"

namespace vramscope::edits {

/// Why an edit must not be made; null if nothing speaks against it.
using Objection = const char*;
inline constexpr Objection kDoesMore =
    "the statement that allocates it does more than check the result";

struct Buffer {
  const clang::FunctionDecl& function;
  const EffectFinder& finder;
  const Block& block;
  const clang::CallExpr& allocation;
  bool isInTry = false;

  size_t made = 0;   ///< The statement that allocates,
  size_t freed = 0;  ///< and the one that frees, or else the number of statements.
  const clang::VarDecl* pointer = nullptr;
  const clang::CallExpr* free = nullptr;
  bool isListed = false;        ///< That free is in a loop over a list of pointers.
  std::set<unsigned> needs;     ///< The offsets at which the buffer or its pointer is needed.
  bool declaresResult = false;  ///< The statement that allocates does, and has to stay.
  bool hasAliases = false;
  bool hasGlobalAlias = false;
  bool isNamedOutside = false;
  bool isUsedOutside = false;

  /// Fills in the members from `made` on. `usedAt` is as in the Request.
  Objection read(llvm::ArrayRef<Location> usedAt);

  /// The one call of CUDA's that a statement of the block makes with the buffer; else null.
  const clang::CallExpr* callIn(size_t statement) const;
  /// An offset in the block's code lies in no statement: inactive code or an empty macro is there.
  bool isBetweenStatements(unsigned offset) const {
    return offset < block[block.gapBefore(offset)].begin;
  }

 private:
  const clang::CallExpr* listedFree(const clang::Stmt* statement) const;
  Objection findStatements();
  Objection findUses(llvm::ArrayRef<Location> usedAt);
};

}  // namespace vramscope::edits
