#pragma once

// Where in its block a statement of a buffer may go, and where it reads best.

#include "matchers/edits/buffer.h"

namespace vramscope::edits {

class Placement {
 public:
  /// `work` is as for `findEdits`.
  Placement(const Buffer& buffer, std::span<const Location> work);

  /// Whether the statement `moved` still means the same in a gap.
  Objection mayCross(size_t moved, size_t gap) const;
  /// Whether a later call, in a gap, would also be given the same arguments and copy the same
  /// bytes. The statements `along` move with it.
  Objection mayDelay(size_t moved, size_t gap, llvm::ArrayRef<size_t> along) const;
  /// The part of that which is about the arguments and the bytes.
  Objection keepsInputs(size_t moved, size_t gap, llvm::ArrayRef<size_t> along) const;

  /// The best gap of a range to which `check` has no objection. It begins next to `anchor`.
  Objection choose(size_t anchor, size_t first, size_t last, size_t& gap,
                   llvm::function_ref<Objection(size_t)> check) const;

 private:
  bool hides(const clang::Decl* declaration, size_t moved) const;
  bool isInInactiveCode(const clang::VarDecl* variable, size_t after, size_t gap) const;
  size_t pauseAround(size_t gap) const;

  const Buffer& buffer_;
  const Block& block_;
  std::set<size_t> working_;  ///< The statements that use the card.
};

}  // namespace vramscope::edits
